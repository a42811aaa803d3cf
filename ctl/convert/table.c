/* Which rows of delimited text are data, and which of their cells are values. Where a row could be
 * read in two ways, the table's number of cells decides. */
#include "table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/text.h"

#define UNITS                                                                                \
    "cycle cycles tick ticks count counts clock clocks clk tsc ns int integer bigint int64 " \
    "uint64 u64"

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

static inline bool read_cell(const char **at, const char *end, char separator, struct span *cell,
                             struct span *quoted)
{
    const char *place = after_spaces(*at);

    *quoted = (struct span){place, *place == '"' ? after_quotes(place, end) : place};
    place = quoted->end ? quoted->end : end;
    while (*place != separator && !is_line_end(*place))
        place++;
    *cell = (struct span){*at, place};
    if (separator == ' ')
        place = after_spaces(place);
    *at = place + (*place == separator);
    return !is_line_end(*place);
}

static bool is_large_value(const struct table *table, struct span cell)
{
    struct value value;

    value.fault = parse_value(trimmed(cell), table->notation, &value.counter);
    return is_large(&value);
}

/* A stray quote takes in the rows below it, as far as the next quote. Text then follows that one,
 * or the quotes hold a counter-like number just where a row would have its value. */
static bool is_stray_quote(const struct table *table, struct span quoted, struct span cell,
                           size_t column)
{
    const char separators[] = {table->separator, '\r', '\n', '\0'};

    if (!quoted.end || line_end(quoted.begin) >= quoted.end)
        return !quoted.end;
    if (after_spaces(quoted.end) < cell.end)
        return true;
    for (const char *at = quoted.begin, *next; (next = at + strcspn(at, separators)) < quoted.end;
         at = after_spaces(next + 1)) {
        for (size_t i = 0; i < table->count; i++)
            if (table->columns[i] == column && is_large_value(table, (struct span){at, next}))
                return true;
        column = is_line_end(*next) ? 0 : column + 1;
    }
    return false;
}

bool next_cell(const char **at, const char *end, char separator, struct span *cell)
{
    return read_cell(at, end, separator, cell, &(struct span){0});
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
        shape.filled |= cell.begin != cell.end ? bit : 0;
        shape.numbers |= fault < VALUE_IS_TEXT ? bit : 0;
        shape.large_numbers |= fault == VALUE_IS_GOOD && number >= LARGE_NUMBER ? bit : 0;
    }
    return shape;
}

bool has_large_number(const struct table *table, struct span text)
{
    for (const char *at = text.begin; at < text.end;) {
        const bool is_hex = table->notation.is_hex || strncasecmp(at, "0x", 2) == 0;
        char *end = NULL;
        if (isxdigit((unsigned char)*at) && strtoull(at, &end, is_hex ? 16 : 10) >= LARGE_NUMBER)
            return true;
        at = end && end > at ? end : at + 1;
    }
    return false;
}

/* A row's first cell may begin with '#', as "# of retries" and the order "#7" do. */
static bool is_comment(const struct table *table, const char *at, const struct row *row,
                       size_t cells)
{
    bool has_value = false;

    for (const struct value *value = row->values; value < row->values + row->count; value++)
        has_value |=
            at[1] == ' '
                ? cells == table->cells && table->head_bytes == 0 && is_large(value)
                : value->fault < VALUE_IS_TEXT && (cells <= table->cells || table->cells == 0);
    return *at == '#' && !has_value;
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
        const struct span text = row->values[i].text;
        if (isdigit((unsigned char)*text.begin) || has_large_number(table, text))
            return false;
        are_units &= is_unit_or_rule(text);
    }
    return shape.numbers == 0 && row->count > 0 &&
           (are_units || other_numbers != 0 || shape.cells > table->model.cells);
}

/* Such as "(3 rows)", or a sentence or a word where the other rows have several cells. A whole row
 * can be in brackets too, and its counter-like number must not be passed over. */
static enum row_kind kind_of_footer(const struct table *table, struct span text, struct shape shape)
{
    bool has_letter = false, has_digit = false;

    if (*text.begin == '(' && text.end[-1] == ')' && shape.large_numbers == 0 &&
        !(shape.cells == table->cells && has_large_number(table, text)))
        return ROW_OF_NOTES;
    if (shape.cells > 1 || shape.numbers != 0 || table->model.cells == 1 ||
        has_large_number(table, text))
        return ROW_OF_DATA;
    for (const char *at = text.begin; at < text.end; at++) {
        has_letter |= isalpha((unsigned char)*at) || *at & 0x80;
        has_digit |= isdigit((unsigned char)*at) != 0;
    }
    if (has_letter ? memchr(text.begin, ' ', (size_t)(text.end - text.begin)) != NULL : !has_digit)
        return ROW_OF_NOTES;
    return has_digit || table->columns[0] == 0 ? ROW_OF_DATA : ROW_OF_ONE_WORD;
}

/* An index, or a separator in some text, moves the cells after it to the right. A value's cell is
 * certain only if none of those that it could have moved to might be the value. Between spaces, an
 * empty cell moves those after it to the left, which shows in the last of the named columns. */
static bool is_in_doubt(const struct table *table, const char *at, struct shape shape,
                        size_t column)
{
    if (column >= 63)
        return shape.cells > table->cells;

    const uint64_t cell = UINT64_C(1) << column, before = cell - 1, after = ~(before | cell);
    if (shape.cells <= table->cells)
        return table->separator == ' ' && shape.cells < table->model.cells &&
               column == table->columns[table->count - 1] && (column > 0 || *at == ' ') &&
               (table->model.large_numbers & after) != 0;

    const size_t last = column + shape.cells - table->cells;
    const uint64_t others = after & (last < 63 ? (UINT64_C(2) << last) - 1 : UINT64_MAX);
    const bool has_moved = table->model.numbers & before & shape.filled & ~shape.numbers;
    return (others & (shape.large_numbers & cell ? shape.large_numbers : shape.numbers)) ||
           (has_moved && others & ~shape.filled);
}

static enum row_kind kind_of(const struct table *table, const char *at, const char *end,
                             struct row *row)
{
    const struct span text = trimmed((struct span){at, row->end});
    const struct shape shape = shape_of(table, at, end);
    const bool has_had_heading = table->headings[0][0] != '\0';

    if (shape.filled_cells == 0 || is_comment(table, text.begin, row, shape.cells))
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
    for (size_t i = 0; kind == ROW_OF_DATA && table->cells > 0 && i < row->count; i++) {
        if (is_in_doubt(table, at, shape, table->columns[i])) {
            row->fault =
                "has another number of cells than the table, so its value's cell is in doubt";
            row->count = 0;
        }
    }
    return kind;
}

void read_delimited_row(const struct table *table, const char *at, const char *end, struct row *row)
{
    const char *place = at;
    bool has_open_quote = false, is_usual = table->head_bytes == 0 && *at != '#';
    size_t cells = 0;

    /* A quote in a comment opens nothing. */
    const bool may_be_comment = at[0] == '#' && at[1] == ' ';
    end = may_be_comment ? line_end(at) : end;
    for (bool has_more = true; has_more; cells++) {
        struct span cell, quoted;
        has_more = read_cell(&place, end, table->separator, &cell, &quoted);
        has_open_quote |= quoted.end != quoted.begin && is_stray_quote(table, quoted, cell, cells);
        if (row->count < table->count && cells == table->columns[row->count]) {
            add_value(table, trimmed(cell), row);
            is_usual &= row->values[row->count - 1].fault == VALUE_IS_GOOD;
        }
    }
    row->end = place;
    if (has_open_quote && !may_be_comment)
        row->fault = "has a quote that is not closed";
    else if (!is_usual || row->count < table->count || cells != table->cells)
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
