#include "input.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The mark itself is converted like any character, so that it comes back in the output. */
static void choose_encoding(struct input *input)
{
    const char *name = input->raw_bytes < 2                     ? NULL
                       : memcmp(input->raw, "\xff\xfe", 2) == 0 ? "UTF-16LE"
                       : memcmp(input->raw, "\xfe\xff", 2) == 0 ? "UTF-16BE"
                                                                : NULL;

    input->knows_encoding = true;
    if (!name)
        return;
    input->decoder = iconv_open("UTF-8", name);
    input->encoder = iconv_open(name, "UTF-8");
    if ((intptr_t)input->decoder == -1 || (intptr_t)input->encoder == -1) {
        input->error = errno;
        input->decoder = input->encoder = NULL;
    }
}

static void decode(struct input *input)
{
    size_t room = (size_t)(input->text + INPUT_BYTES - input->end);
    char *from = input->raw;

    if (!input->decoder) {
        input->end = mempcpy(input->end, from, input->raw_bytes);
        input->raw_bytes = 0;
    } else if (iconv(input->decoder, &from, &input->raw_bytes, &input->end, &room) == (size_t)-1 &&
               (errno != EINVAL || input->has_ended)) {
        input->error = EILSEQ;
    }
    memmove(input->raw, from, input->raw_bytes);
}

bool input_read(struct input *input)
{
    const size_t kept = (size_t)(input->end - input->at);

    if (input->has_ended || input->error)
        return false;
    /* UTF-8 is at most half as long again as UTF-16. */
    if (kept > INPUT_BYTES - 2 * INPUT_READ_BYTES) {
        input->error = ENOBUFS;
        return false;
    }
    if (kept)
        memmove(input->text, input->at, kept);
    input->at = input->text;
    input->end = input->text + kept;
    fflush(input->output);

    const ssize_t got = TEMP_FAILURE_RETRY(read(input->descriptor, input->raw + input->raw_bytes,
                                                sizeof input->raw - input->raw_bytes));
    if (got < 0)
        input->error = errno;
    else
        input->raw_bytes += (size_t)got;
    input->has_ended = got == 0;
    if (!input->knows_encoding &&
        (input->raw_bytes >= 2 || (input->raw[0] & 0xfe) != 0xfe || got == 0))
        choose_encoding(input);
    if (input->knows_encoding)
        decode(input);
    *input->end = '\n';
    return !input->error;
}

struct span input_peek(struct input *input, ptrdiff_t bytes)
{
    while (input->end - input->at < bytes && input_read(input))
        continue;

    const char *end = input->end;
    while (!input->has_ended && end > input->at && !is_line_end(*--end))
        continue;
    return (struct span){input->at, end};
}

void input_echo(struct input *input, struct span text)
{
    size_t left = (size_t)(text.end - text.begin);

    if (!input->encoder)
        fwrite_unlocked(text.begin, 1, left, input->output);
    for (char *from = (char *)text.begin; input->encoder && left > 0;) {
        char units[4096], *to = units;
        size_t room = sizeof units;
        if (iconv(input->encoder, &from, &left, &to, &room) == (size_t)-1 && errno != E2BIG)
            left = 0;
        fwrite_unlocked(units, 1, (size_t)(to - units), input->output);
    }
}

void input_close(struct input *input)
{
    if (input->decoder) {
        iconv_close(input->decoder);
        iconv_close(input->encoder);
    }
    close(input->descriptor);
}
