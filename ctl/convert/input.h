/* Text to convert, through a buffer of one size. UTF-16 with a byte order mark becomes UTF-8; any
 * other encoding stays as it is. */
#ifndef FASTCLOCK_CTL_CONVERT_INPUT_H
#define FASTCLOCK_CTL_CONVERT_INPUT_H

#include <iconv.h>
#include <stddef.h>
#include <stdio.h>

#include "value.h"

#define INPUT_BYTES (1 << 20)
#define INPUT_READ_BYTES (1 << 16)

/* Starts as zeros, with the first two set. */
struct input {
    int descriptor;
    FILE *output; /* flushed before each wait for input, so that a pipe's answers are not held up */
    int error;    /* ENOBUFS if the buffer is full, and EILSEQ for broken UTF-16 */
    bool has_ended;
    char *at, *end; /* what is not yet taken; a line feed lies at `end`, to stop a scan */

    bool knows_encoding;
    iconv_t decoder, encoder; /* null unless it is UTF-16 */
    size_t raw_bytes;
    char raw[INPUT_READ_BYTES];
    char text[INPUT_BYTES + 1];
};

/* Moves what is not yet taken to the buffer's start, and reads more. False after the end has been
 * met once, or after an error. */
bool input_read(struct input *input);

/* Reads ahead by that many bytes, or to the end, and gives the whole lines among them. */
struct span input_peek(struct input *input, ptrdiff_t bytes);

/* Writes to the output, in the input's encoding. */
void input_echo(struct input *input, struct span text);

void input_close(struct input *input);

static inline bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* The line feed at the input's end stops this at the latest. */
static inline const char *line_end(const char *at)
{
    while (!is_line_end(*at))
        at++;
    return at;
}

#endif
