/* Which cells of delimited text are values; and the conversion of any table, row by row. */
#include "table.h"

#include <ctype.h>
#include <string.h>

#include "common/text.h"

#define LARGE_NUMBER_DIGITS 10
/* Above the heading, a number this many times smaller than the first value is part of a title. */
#define TITLE_RATIO 1000
#define UNITS                                                                                \
    "cycle cycles tick ticks count counts clock clocks clk tsc ns int integer bigint int64 " \
    "uint64 u64"
#define LACKS_COLUMN "lacks a column that was named"

static const char *after_spaces(const char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

/* Within quotes, a quote is written twice. Null if they are not closed. */
static const char *after_quotes(const char *at, const char *end)
{
    while (*at == '"') {
        at = memchr(at + 1, '"', (size_t)(end - at - 1));
        if (!at)
            return NULL;
        at++;
    }
    return at;
}

/* A stray quote takes in the rows below it, as far as the next quote. That one is then most often
 * the start of a cell, so text follows it. */
static bool has_swallowed_rows(struct span quoted, char separator)
{
    const char *next = separator == ' ' ? quoted.end : after_spaces(quoted.end);
    const size_t bytes = (size_t)(quoted.end - quoted.begin);

    return *next != separator && !is_line_end(*next) &&
           (memchr(quoted.begin, '\n', bytes) || memchr(quoted.begin, '\r', bytes));
}

static inline bool read_cell(const char **at, const char *end, char separator, struct span *cell,
                             bool *has_open_quote)
{
    const char *place = after_spaces(*at);

    if (*place == '"') {
        const struct span quoted = {place, after_quotes(place, end)};
        *has_open_quote |= !quoted.end || has_swallowed_rows(quoted, separator);
        place = quoted.end ? quoted.end : end;
    }
    while (*place != separator && !is_line_end(*place))
        place++;
    *cell = (struct span){*at, place};
    if (separator == ' ')
        place = after_spaces(place);
    *at = place + (*place == separator);
    return !is_line_end(*place);
}

bool next_cell(const char **at, const char *end, char separator, struct span *cell)
{
    return read_cell(at, end, separator, cell, &(bool){false});
}

struct shape shape_of(const struct table *table, const char *at, const char *end)
{
    struct shape shape = {0};

    for (bool has_more = true; has_more; shape.cells++) {
        const uint64_t bit = UINT64_C(1) << (shape.cells < 63 ? shape.cells : 63);
        struct span cell;
        uint64_t number;
        has_more = next_cell(&at, end, table->separator, &cell);
        cell = trimmed(cell);

        const enum value_fault fault = parse_value(cell, table->notation, &number);
        shape.filled_cells += cell.begin != cell.end;
        shape.numbers |= fault < VALUE_IS_TEXT ? bit : 0;
        shape.large_numbers |= fault == VALUE_IS_GOOD && number >= LARGE_NUMBER ? bit : 0;
    }
    return shape;
}

bool has_large_number(struct span text)
{
    for (const char *at = text.begin; at < text.end; at++)
        if (strspn(at, DIGITS) >= LARGE_NUMBER_DIGITS)
            return true;
    return false;
}

static bool is_comment(const char *at, const struct row *row)
{
    /* "#7,123" is a row whose first cell is a number such as an order's. */
    return *at == '#' && (at[1] == ' ' || row->count == 0 || row->values[0].fault >= VALUE_IS_TEXT);
}

static bool repeats_heading(const struct table *table, const struct row *row, struct shape shape)
{
    for (size_t i = 0; i < row->count; i++) {
        const struct span text = row->values[i].text;
        const size_t bytes = (size_t)(text.end - text.begin);
        if (bytes != strlen(table->headings[i]) ||
            memcmp(text.begin, table->headings[i], bytes) != 0)
            return false;
    }
    return row->count == table->count && (shape.numbers & ~table->heading_numbers) == 0;
}

/* Such as "cycles", "[ticks]" or "-----". */
static bool is_unit_or_rule(struct span text)
{
    const size_t bytes = (size_t)(text.end - text.begin);

    return strchr("([", *text.begin) || strspn(text.begin, "-=+:_") >= bytes ||
           is_one_of(text.begin, bytes, UNITS);
}

/* Words in place of the values are not enough, since they may be bad values. They must be units, or
 * the rest of the row must be unlike the data too. */
static bool has_only_labels(const struct table *table, const struct row *row, struct shape shape)
{
    uint64_t other_numbers = table->model.numbers;
    bool are_units = true;

    for (size_t i = 0; i < table->count && table->columns[i] < 64; i++)
        other_numbers &= ~(UINT64_C(1) << table->columns[i]);
    for (size_t i = 0; i < row->count; i++) {
        if (isdigit((unsigned char)*row->values[i].text.begin))
            return false;
        are_units &= is_unit_or_rule(row->values[i].text);
    }
    return shape.numbers == 0 && row->count > 0 &&
           (are_units || other_numbers != 0 || shape.cells > table->model.cells);
}

/* Such as "(3 rows)", or a sentence or a word where the other rows have several cells. */
static enum row_kind kind_of_footer(const struct table *table, struct span text, struct shape shape)
{
    bool has_letter = false, has_digit = false;

    if (*text.begin == '(' && text.end[-1] == ')' && shape.large_numbers == 0)
        return ROW_OF_NOTES;
    if (shape.cells > 1 || shape.numbers != 0 || table->model.cells == 1 || has_large_number(text))
        return ROW_OF_DATA;
    for (const char *at = text.begin; at < text.end; at++) {
        has_letter |= isalpha((unsigned char)*at) || *at & 0x80;
        has_digit |= isdigit((unsigned char)*at) != 0;
    }
    if (has_letter ? memchr(text.begin, ' ', (size_t)(text.end - text.begin)) != NULL : !has_digit)
        return ROW_OF_NOTES;
    return has_digit || table->columns[0] == 0 ? ROW_OF_DATA : ROW_OF_ONE_WORD;
}

/* Between spaces, an empty cell or one of two words moves those after it to other columns. That
 * matters if it could have put another counter-like number in a named column. */
static bool may_be_out_of_step(const struct table *table, const char *at, struct shape shape)
{
    const size_t column = table->columns[table->count - 1];

    if (table->separator != ' ' || shape.cells == table->model.cells || column >= 63 ||
        (column == 0 && *at != ' '))
        return false;

    const uint64_t before = (UINT64_C(1) << column) - 1, after = ~(before << 1 | 1);
    if (shape.cells < table->model.cells)
        return (table->model.large_numbers & after) != 0;
    return (shape.numbers & before) != before &&
           (shape.large_numbers & ~table->model.large_numbers & UINT64_C(2) << column) != 0;
}

static enum row_kind kind_of(const struct table *table, const char *at, const char *end,
                             struct row *row)
{
    const struct span text = trimmed((struct span){at, row->end});
    const struct shape shape = shape_of(table, at, end);
    const bool has_had_heading = table->headings[0][0] != '\0';

    if (shape.filled_cells == 0 || is_comment(text.begin, row))
        return ROW_OF_NOTES;
    if (has_had_heading && repeats_heading(table, row, shape))
        return ROW_OF_HEADINGS;
    if (table->head_bytes > 0)
        return ROW_ABOVE_HEADING;
    if ((table->is_under_heading || !has_had_heading) && has_only_labels(table, row, shape))
        return ROW_OF_LABELS;

    const enum row_kind kind = kind_of_footer(table, text, shape);
    if (kind == ROW_OF_DATA && row->count < table->count)
        row->fault = LACKS_COLUMN;
    else if (kind == ROW_OF_DATA && may_be_out_of_step(table, at, shape)) {
        row->fault =
            "has another number of cells than the first, so spaces do not show its columns";
        row->count = 0;
    }
    return kind;
}

void read_delimited_row(const struct table *table, const char *at, const char *end, struct row *row)
{
    const char *place = at;
    bool has_open_quote = false, is_usual = table->head_bytes == 0 && *at != '#';
    size_t cells = 0;

    /* A quote in a comment opens nothing. */
    if (at[0] == '#' && at[1] == ' ') {
        row->end = line_end(at);
        row->kind = ROW_OF_NOTES;
        return;
    }
    for (bool has_more = true; has_more; cells++) {
        struct span cell;
        has_more = read_cell(&place, end, table->separator, &cell, &has_open_quote);
        if (row->count < table->count && cells == table->columns[row->count]) {
            add_value(table, trimmed(cell), row);
            is_usual &= row->values[row->count - 1].fault == VALUE_IS_GOOD;
        }
    }
    row->end = place;
    if (has_open_quote)
        row->fault = "has a quote that is not closed";
    else if (!is_usual || row->count < table->count ||
             (table->separator == ' ' && cells != table->model.cells))
        row->kind = kind_of(table, at, end, row);
}

void pass_row(struct table *table, const struct row *row, size_t bytes)
{
    table->head_bytes -= bytes < table->head_bytes ? bytes : table->head_bytes;
    if (row->kind == ROW_OF_DATA)
        table->is_under_heading = false;
    if (row->kind == ROW_OF_HEADINGS || row->kind == ROW_OF_LABELS)
        table->is_under_heading = true;
    /* Columns that are given by number may have their heading further down. */
    for (size_t i = row->count; row->kind == ROW_OF_LABELS && !table->headings[0][0] && i-- > 0;)
        snprintf(table->headings[i], sizeof table->headings[i], "%.*s",
                 (int)(row->values[i].text.end - row->values[i].text.begin),
                 row->values[i].text.begin);
}

static bool is_part_of_title(const struct table *table, const struct value *value,
                             const struct answers *answers)
{
    if (value->fault != VALUE_IS_GOOD)
        return value->fault != VALUE_IS_ROUNDED &&
               strspn(value->text.begin, DIGITS) < LARGE_NUMBER_DIGITS;
    return value->counter < table->first_value / TITLE_RATIO +
                                (table->first_value < LARGE_NUMBER ? LARGE_NUMBER : 0) &&
           !has_time(answers, value->counter);
}

/* `*copied` is how far the text has been written. */
static void convert_value(struct input *input, const struct value *value, const char **copied,
                          struct answers *answers)
{
    static const char quote[] = "\"";

    if (value->fault != VALUE_IS_GOOD) {
        note_bad_value(answers, value->text, value->fault);
        return;
    }
    const struct span answer = answer_value(answers, value->counter);
    if (answers_have_failed(answers))
        return;

    const bool is_quoted = value->needs_quotes && !isdigit((unsigned char)answer.end[-1]);
    input_echo(input, (struct span){*copied, value->text.begin});
    if (is_quoted)
        input_echo(input, (struct span){quote, quote + 1});
    input_echo(input, answer);
    if (is_quoted)
        input_echo(input, (struct span){quote, quote + 1});
    *copied = value->text.end;
}

static void convert_row(struct input *input, const struct table *table, const struct row *row,
                        const char **copied, struct answers *answers)
{
    if (row->fault)
        note_bad_row(answers, answers->place, row->fault);
    if (row->kind != ROW_OF_DATA && row->kind != ROW_ABOVE_HEADING)
        return;
    for (const struct value *value = row->values; value < row->values + row->count; value++)
        if (value->text.begin != value->text.end &&
            (row->kind == ROW_OF_DATA || !is_part_of_title(table, value, answers)))
            convert_value(input, value, copied, answers);
}

void convert_table(struct input *input, struct table *table, struct answers *answers)
{
    uint64_t word_at = 0; /* the first row of one word since the last row of data */
    bool is_after_return = false;

    do {
        const char *copied = input->at;
        while (input->at < input->end && !answers_have_failed(answers)) {
            struct row row;
            start_row(&row);
            table->read_row(table, input->at, input->end, &row);
            if (row.end == input->end && !input->has_ended)
                break;

            const size_t bytes = (size_t)(row.end - input->at) + (row.end < input->end);
            /* The two halves of a CRLF each end a row here, but people count one. */
            answers->place += !(is_after_return && *input->at == '\n');
            is_after_return = *row.end == '\r';
            if (row.kind == ROW_OF_DATA && word_at != 0)
                note_bad_row(answers, word_at, LACKS_COLUMN);
            if (row.kind == ROW_OF_DATA || row.kind == ROW_OF_HEADINGS)
                word_at = 0;
            if (row.kind == ROW_OF_ONE_WORD && word_at == 0)
                word_at = answers->place;
            convert_row(input, table, &row, &copied, answers);
            pass_row(table, &row, bytes);
            input->at += bytes;
        }
        if (answers_have_failed(answers))
            return;
        input_echo(input, (struct span){copied, input->at});
    } while (!ferror(input->output) && input_read(input));
}
