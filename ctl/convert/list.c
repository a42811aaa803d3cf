#include "list.h"

#include <ctype.h>
#include <endian.h>
#include <string.h>

#define LONGEST_LINE 255

struct line {
    char text[LONGEST_LINE];
    size_t length; /* the whole line's, though only its start is kept */
    bool ended_in_return;
};

static int next_byte(struct input *input)
{
    while (input->at == input->end)
        if (!input_read(input))
            return EOF;
    return (unsigned char)*input->at++;
}

/* LF, CRLF and CR each end one. */
static bool read_line(struct input *input, struct line *line)
{
    int byte = next_byte(input);

    if (line->ended_in_return && byte == '\n')
        byte = next_byte(input);
    if (byte == EOF)
        return false;
    for (line->length = 0; byte != EOF && !is_line_end((char)byte); byte = next_byte(input))
        if (line->length++ < LONGEST_LINE)
            line->text[line->length - 1] = (char)byte;
    line->ended_in_return = byte == '\r';
    return !input->error;
}

/* A spreadsheet ends a value with the separators of its empty columns. */
static struct span content_of(const struct line *line)
{
    struct span text = trimmed((struct span){
        line->text, line->text + (line->length < LONGEST_LINE ? line->length : LONGEST_LINE)});

    while (text.end > text.begin && (text.end[-1] == ',' || text.end[-1] == ';'))
        text = trimmed((struct span){text.begin, text.end - 1});
    return text;
}

static bool has_any_of(struct span text, const char *bytes)
{
    for (; *bytes; bytes++)
        if (memchr(text.begin, *bytes, (size_t)(text.end - text.begin)))
            return true;
    return false;
}

/* Not a misspelt number: it begins with a word, or as "2027-01-01 run" has one after a space. */
static bool may_be_title(struct span text)
{
    for (const char *at = text.begin + 1; at < text.end; at++)
        if (at[-1] == ' ' && isalpha((unsigned char)*at))
            return true;
    return !strchr(DIGITS "+-.", *text.begin);
}

static void put_line(struct input *input, struct span text)
{
    fwrite_unlocked(text.begin, 1, (size_t)(text.end - text.begin), input->output);
    putc_unlocked('\n', input->output);
}

static void put_answer(struct input *input, struct answers *answers, uint64_t counter)
{
    const struct span text = answer_value(answers, counter);

    if (!answers_have_failed(answers))
        put_line(input, text);
}

void convert_list(struct input *input, bool is_hex, struct answers *answers)
{
    const char *heading = answers->as_rfc3339     ? "time\n"
                          : answers->is_monotonic ? "monotonic_ns\n"
                                                  : "realtime_ns\n";
    struct line line = {.length = 0};
    bool is_past_titles = false;

    while (!ferror(input->output) && !answers_have_failed(answers) && read_line(input, &line)) {
        const struct span text = content_of(&line);
        const bool is_empty = text.begin == text.end;
        uint64_t counter;
        const enum value_fault fault =
            line.length > LONGEST_LINE
                ? VALUE_IS_TOO_LONG
                : parse_value(text, (struct notation){.is_hex = is_hex}, &counter);

        answers->place++;
        if (is_empty ? line.length <= LONGEST_LINE : *text.begin == '#') {
            fputs("\n", input->output);
        } else if (!is_past_titles && fault >= VALUE_IS_TEXT && !is_empty && may_be_title(text)) {
            fputs(heading, input->output);
        } else if (fault == VALUE_IS_GOOD) {
            is_past_titles = true;
            put_answer(input, answers, counter);
        } else {
            is_past_titles = true;
            note_bad_value(answers, text,
                           fault == VALUE_IS_TEXT && has_any_of(text, ",;|\t ") ? VALUE_IS_ROW
                                                                                : fault);
            fputs("invalid\n", input->output);
        }
    }
}

bool convert_binary(struct input *input, struct answers *answers)
{
    uint64_t counter;

    input->knows_encoding = true;
    while (!ferror(input->output) && input_read(input)) {
        for (; input->end - input->at >= (ptrdiff_t)sizeof counter; input->at += sizeof counter) {
            if (answers_have_failed(answers))
                return true;
            memcpy(&counter, input->at, sizeof counter);
            answers->place++;
            put_answer(input, answers, le64toh(counter));
        }
    }
    return input->at == input->end;
}
