/* Rows of text in which some counter values are replaced, and every other byte is kept. A table is
 * delimited text, JSON lines or ftrace's text. */
#ifndef FASTCLOCK_CTL_CONVERT_TABLE_H
#define FASTCLOCK_CTL_CONVERT_TABLE_H

#include "answers.h"
#include "input.h"

#define MOST_COLUMNS 32
/* A counter passes this within a second of a boot, or within a minute at the slowest rates. */
#define LARGE_NUMBER (UINT64_C(1) << 30)

/* What is to be done with one row. */
struct row {
    const char *end;   /* its line end, which is the text's end if the row may go on */
    const char *fault; /* null, or what is wrong with the row, to follow "row 7 " */
    size_t count;
    struct value {
        struct span text;
        enum value_fault fault;
        uint64_t counter;
        bool needs_quotes;  /* unless it becomes a number */
    } values[MOST_COLUMNS]; /* from left to right */
    enum row_kind {
        ROW_OF_DATA,
        ROW_ABOVE_HEADING, /* so a small number in it may be part of a title */
        ROW_OF_HEADINGS,
        ROW_OF_LABELS,   /* such as units */
        ROW_OF_ONE_WORD, /* a footer; or if data follows, a row that was cut short */
        ROW_OF_NOTES     /* a comment, a footer or nothing */
    } kind;
};

/* What a delimited row's cells hold. The masks have a bit for each of the first 64. */
struct shape {
    size_t cells, filled_cells;
    uint64_t filled, numbers, large_numbers;
};

struct table {
    /* Reads the row at `at` into one that has just been started. */
    void (*read_row)(const struct table *table, const char *at, const char *end, struct row *row);
    struct notation notation;
    size_t count;
    const char *names[MOST_COLUMNS]; /* as the user gave them */

    /* The rest is for delimited text. */
    char separator;               /* ' ' stands for any run of spaces */
    size_t columns[MOST_COLUMNS]; /* from 0, rising */
    char headings[MOST_COLUMNS][64];
    size_t cells;             /* in a whole row: the heading's, or else the first row's */
    uint64_t heading_numbers; /* the heading's mask */
    struct shape model;       /* of the first row with a value */
    uint64_t first_value;
    size_t head_bytes;     /* of the heading and all above it, that have yet to be read */
    bool is_under_heading; /* no row of data has come since one */
};

void convert_table(struct input *input, struct table *table, struct answers *answers);

#define LACKS_COLUMN "lacks a column that was named"
#define LARGE_NUMBER_DIGITS 10

static inline bool is_large(const struct value *value)
{
    return value->fault == VALUE_IS_GOOD && value->counter >= LARGE_NUMBER;
}

/* Notes that a whole row, of that many bytes, has been read. */
void pass_row(struct table *table, const struct row *row, size_t bytes);

/* The values are left as they are, since clearing them would take longer than reading a row. */
static inline void start_row(struct row *row)
{
    row->fault = NULL;
    row->count = 0;
    row->kind = ROW_OF_DATA;
}

static inline void add_value(const struct table *table, struct span text, struct row *row)
{
    struct value *value = &row->values[row->count++];

    value->text = text;
    value->needs_quotes = false;
    value->fault = parse_value(text, table->notation, &value->counter);
}

void read_delimited_row(const struct table *table, const char *at, const char *end,
                        struct row *row);
void read_json_row(const struct table *table, const char *at, const char *end, struct row *row);
void read_ftrace_row(const struct table *table, const char *at, const char *end, struct row *row);

/* Whether its first line that is not blank could be a JSON object. */
bool looks_like_json(struct span text);

/* Reads the cell at `*at`, as in RFC 4180, and moves on to the next. After a row's last cell it
 * returns false, and `*at` is the row's line end. */
bool next_cell(const char **at, const char *end, char separator, struct span *cell);

/* Whether it has a counter-like number, in any cell or within one, in decimal or in hexadecimal. */
bool has_large_number(const struct table *table, struct span text);

struct shape shape_of(const struct table *table, const char *at, const char *end);

/* Works out from the first rows how to read a table that has its notation and names, and perhaps
 * its separator. It takes nothing from the input. On failure it has said why, unless the input has
 * an error. */
bool find_columns(struct input *input, struct table *table);

#endif
