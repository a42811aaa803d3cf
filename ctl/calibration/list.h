/* A list of counter values, as people and their tools save one. */
#ifndef FASTCLOCK_CTL_CALIBRATION_LIST_H
#define FASTCLOCK_CTL_CALIBRATION_LIST_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define LONGEST_LINE 255

enum line_kind {
    LINE_VALUE,
    LINE_BLANK, /* or a comment */
    LINE_HEADING,
    LINE_BAD
};

struct list_line {
    enum line_kind kind;
    uint64_t number; /* from 1 */
    uint64_t value;
    const char *text;  /* trimmed, and cut at LONGEST_LINE */
    const char *fault; /* of a bad line */
};

/* Starts as zeros, with the first two set. */
struct list {
    int descriptor;
    FILE *output; /* flushed before each wait for input, so that a pipe's answers are not held up */
    int error;

    enum {
        UNSEEN,
        BYTES,
        UTF16_LITTLE,
        UTF16_BIG
    } encoding;
    bool after_return, has_content;
    uint64_t lines;
    size_t taken, filled;
    unsigned char buffer[65536];
    char text[LONGEST_LINE + 1];
};

/* False at the end, or after an error. */
bool list_next(struct list *list, struct list_line *line);

#endif
