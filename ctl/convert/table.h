/* Rows of text, in each of which one counter value is replaced and every other byte is kept. A
 * table is either delimited text with a named column, or ftrace's text. */
#ifndef FASTCLOCK_CTL_CONVERT_TABLE_H
#define FASTCLOCK_CTL_CONVERT_TABLE_H

#include "answers.h"
#include "input.h"

/* Reads the cell at `*at`, as in RFC 4180, and moves on to the next. After a row's last cell it
 * returns false, and `*at` is the row's line end; that is `end` if the row may go on. A separator
 * of ' ' stands for any run of spaces. */
bool next_cell(const char **at, const char *end, char separator, struct span *cell);

struct table {
    /* Returns the line end of the row at `at`, and gives its value, or an empty span for none. */
    const char *(*find_value)(const struct table *table, const char *at, const char *end,
                              struct span *value);
    struct notation notation;
    char separator;
    size_t column;     /* from 0 */
    size_t head_bytes; /* of the titles and the heading, which are not converted */
    char heading[64];  /* the column's, which comes again where files were joined */
};

const char *find_in_column(const struct table *table, const char *at, const char *end,
                           struct span *value);

void convert_table(struct input *input, const struct table *table, struct answers *answers);

/* Finds the separator, and the column that the user has named, from the first rows. `column` is a
 * heading, or a number from 1. Fills in the rest of a table whose notation is set, and takes
 * nothing from the input. On failure it has said why, unless the input has an error. */
bool find_column(struct input *input, const char *column, struct table *table);

/* Each event's timestamp. */
const char *find_ftrace_timestamp(const struct table *table, const char *at, const char *end,
                                  struct span *value);

#endif
