/* Working out how to read delimited text, from its first rows. Each separator gives one reading.
 * The likeliest is taken; but if two are as likely and find other values, the user must choose. */
#include "table.h"

#include <ctype.h>

#include "ctl/output.h"

#define SEARCHED_BYTES (256 << 10)
/* Of readings that agree on the first rows, the first is kept. That is the comma's, since any other
 * would take a later "123,0" for a decimal, and drop its zero. */
#define SEPARATORS ",\t;| "

struct reading {
    struct table table;
    size_t heading_cells; /* 0 if there is no heading */
    size_t ambiguous_name, first_match, second_match;
    size_t values, empty_cells, faults, wide_rows;
    uint64_t checksum; /* of where the values lie */
};

/* From 1, or 0 if the column is given by name. */
static size_t column_number(const char *name)
{
    return name[strspn(name, DIGITS)] == '\0' ? strtoul(name, NULL, 10) : 0;
}

static const char *next_letter(const char *at, const char *end)
{
    while (at < end && (strchr(" \t\r\n\"", *at) || *at == '\xc2' || *at == '\xa0'))
        at++;
    return at;
}

/* In any letter case, and whatever spaces either has. Some tools put '#' before a heading. */
static bool has_name(struct span cell, const char *name)
{
    const char *const name_end = name + strlen(name);
    const char *at = cell.begin + (cell.begin < cell.end && *cell.begin == '#' && *name != '#');

    for (;; at++, name++) {
        at = next_letter(at, cell.end);
        name = next_letter(name, name_end);
        if (at == cell.end || name == name_end)
            return at == cell.end && name == name_end;
        if (tolower((unsigned char)*at) != tolower((unsigned char)*name))
            return false;
    }
}

static bool is_column(const char *name, size_t number, struct span heading)
{
    return column_number(name) ? column_number(name) == number : has_name(heading, name);
}

/* Gives the reading the columns that were asked for, taking the row at `at` as its heading. Returns
 * whether the row has them all. */
static bool take_heading(const struct table *asked, const char *at, const char *end,
                         struct reading *reading)
{
    struct table *table = &reading->table;
    size_t found_at[MOST_COLUMNS] = {0}, found = 0; /* from 1 */
    struct span cell;

    *reading = (struct reading){.table = *asked};
    table->count = 0;
    /* Between spaces, the '#' before a heading is no column. */
    at += table->separator == ' ' && at[0] == '#' && at[1] == ' ';
    table->heading_numbers = shape_of(table, at, end).numbers;
    for (bool has_more = true; has_more;) {
        const size_t number = ++reading->heading_cells;
        bool is_named = false;
        has_more = next_cell(&at, end, table->separator, &cell);
        cell = trimmed(cell);
        for (size_t i = 0; i < asked->count; i++) {
            if (!is_column(asked->names[i], number, cell))
                continue;
            if (found_at[i] == 0) {
                found_at[i] = number;
                found++;
                is_named = true;
            } else {
                reading->ambiguous_name = i;
                reading->first_match = found_at[i];
                reading->second_match = number;
            }
        }
        if (is_named) {
            snprintf(table->headings[table->count], sizeof *table->headings, "%.*s",
                     (int)(cell.end - cell.begin), cell.begin);
            table->columns[table->count++] = number - 1;
        }
    }
    return found == asked->count;
}

/* With no heading, the columns are those that were given by number. */
static struct reading reading_by_numbers(const struct table *asked)
{
    struct reading reading = {.table = *asked};

    reading.table.count = 0;
    for (size_t last = 0, next;; last = next) {
        next = SIZE_MAX;
        for (size_t i = 0; i < asked->count; i++) {
            const size_t number = column_number(asked->names[i]);
            next = number > last && number < next ? number : next;
        }
        if (next == SIZE_MAX)
            return reading;
        reading.table.columns[reading.table.count++] = next - 1;
    }
}

/* Returns where the next row begins. */
static const char *read_any_row(const struct table *table, const char *at, const char *end,
                                struct row *row)
{
    start_row(row);
    read_delimited_row(table, at, end, row);
    return row->end + (row->end < end);
}

static const struct value *first_number(const struct row *row)
{
    for (size_t i = 0; row->kind != ROW_OF_NOTES && i < row->count; i++)
        if (row->values[i].fault < VALUE_IS_TEXT)
            return &row->values[i];
    return NULL;
}

/* A title can hold a name too, so a later row that has the names takes its place. But a row that
 * fills the same cells as a full heading, with a number or with nothing under the name, is data. */
static bool is_data_under(const struct reading *reading, struct shape heading,
                          const struct row *row, struct shape shape)
{
    if (reading->heading_cells == 0 || row->count == 0)
        return false;

    const bool is_empty = row->values[0].text.begin == row->values[0].text.end;
    return first_number(row) ||
           ((is_empty || shape.numbers != 0) && heading.filled_cells == shape.cells &&
            heading.cells == shape.cells);
}

static bool begins_with_digit(const struct row *row)
{
    for (size_t i = 0; i < row->count; i++)
        if (isdigit((unsigned char)*row->values[i].text.begin))
            return true;
    return false;
}

/* A title has fewer cells than a heading. Between spaces it may have more; and above a single
 * column, it has several words. */
static bool is_likelier_heading(struct shape shape, struct shape heading,
                                const struct reading *reading)
{
    return shape.filled_cells > heading.filled_cells ||
           (reading->table.separator == ' ' && shape.cells < heading.cells) ||
           (heading.filled_cells == 1 && shape.filled_cells == 1 &&
            strchr(reading->table.headings[0], ' '));
}

/* The heading comes before the first large value. Where the columns are given by number, it is the
 * fullest row of words there. */
static struct reading find_heading(const struct table *asked, struct span text, bool is_by_name)
{
    struct reading reading = reading_by_numbers(asked), other;
    struct shape heading = {0};
    size_t head_bytes = 0, values = 0;
    struct row row;

    for (const char *at = text.begin, *next; at < text.end && values < 3; at = next) {
        reading.table.head_bytes = SIZE_MAX; /* until its end is found */
        next = read_any_row(&reading.table, at, text.end, &row);
        if (row.end == at)
            continue;
        const struct shape shape = shape_of(asked, at, text.end);
        const struct value *number =
            is_by_name && reading.heading_cells == 0 ? NULL : first_number(&row);
        const bool has_words = shape.numbers == 0 && !begins_with_digit(&row);

        if (number && (number->fault != VALUE_IS_GOOD || is_large(number)))
            break;
        if (row.kind == ROW_OF_HEADINGS && memcmp(&shape, &heading, sizeof shape) == 0)
            break;
        values += number != NULL;
        if ((is_by_name
                 ? !is_data_under(&reading, heading, &row, shape)
                 : has_words && *at != '#' && is_likelier_heading(shape, heading, &reading)) &&
            take_heading(asked, at, text.end, &other)) {
            reading = other;
            heading = shape;
            head_bytes = (size_t)(next - text.begin);
            values = 0;
        } else if (has_words && reading.heading_cells == 0 && text.begin + head_bytes + 2 >= at) {
            head_bytes = (size_t)(next - text.begin); /* titles, with no heading so far */
        }
    }
    reading.table.head_bytes = head_bytes;
    reading.table.is_under_heading = true;
    if (is_by_name && reading.heading_cells == 0)
        reading.table.count = 0;
    return reading;
}

static void find_model(struct reading *reading, struct span text, bool is_by_name)
{
    struct table *table = &reading->table, below = *table;
    struct row row;

    table->cells = reading->heading_cells;
    below.head_bytes = 0;
    for (const char *at = text.begin + table->head_bytes, *next; at < text.end; at = next) {
        below.model = shape_of(table, at, text.end);
        next = read_any_row(&below, at, text.end, &row);

        /* A heading of two words would put a table of spaces out of step. */
        const struct value *number = first_number(&row);
        if (number && (table->separator != ' ' || !is_by_name ||
                       below.model.cells >= reading->heading_cells)) {
            table->model = below.model;
            /* Where the columns have only numbers, a title can have been taken for a heading. */
            if (!is_by_name && (table->cells < 2 || table->separator == ' '))
                table->cells = below.model.cells;
            table->first_value = number->fault == VALUE_IS_GOOD ? number->counter : LARGE_NUMBER;
            return;
        }
    }
}

/* Reads the first rows as the conversion would. */
static void try_reading(struct reading *reading, struct span text)
{
    struct table table = reading->table;
    struct row row;

    for (const char *at = text.begin, *next; at < text.end; at = next) {
        next = read_any_row(&table, at, text.end, &row);
        pass_row(&table, &row, (size_t)(next - at));
        /* This reading takes for a title what may well be data. */
        reading->faults += row.kind == ROW_ABOVE_HEADING && !first_number(&row) &&
                           has_large_number(&table, (struct span){at, row.end});
        if (row.kind != ROW_OF_DATA)
            continue;
        reading->faults += row.fault != NULL;
        reading->wide_rows += shape_of(&table, at, text.end).cells > reading->heading_cells;
        for (const struct value *value = row.values; value < row.values + row.count; value++) {
            if (value->text.begin == value->text.end) {
                reading->empty_cells++;
            } else if (value->fault >= VALUE_IS_TEXT || table.model.cells == 0) {
                reading->faults++;
            } else {
                reading->values++;
                reading->checksum =
                    (reading->checksum * 1000003 + (uint64_t)(value->text.begin - text.begin)) *
                        1000003 +
                    (uint64_t)(value->text.end - text.begin);
            }
        }
    }
}

/* How likely a reading is; 0 if it has no chance. This goes by the rows' structure before their
 * values, so that a bad value cannot make a wrong reading win. */
static int rank_of(const struct reading *reading, bool is_by_name)
{
    enum {
        ONLY_A_HEADING = 1,
        MOSTLY_FAULTS,
        LOOSE,
        PLAUSIBLE,
        HEADING_AGREES
    };
    const bool has_spaces = reading->table.separator == ' ';
    const bool is_wide = reading->wide_rows * 2 > reading->values + reading->empty_cells;

    /* With no values to go by, words in a title must not pass for a heading. */
    if (reading->values == 0 && (has_spaces || reading->empty_cells <= reading->faults))
        return is_by_name && !has_spaces && reading->heading_cells > 0 ? ONLY_A_HEADING : 0;
    if (!has_spaces && reading->heading_cells > 1 && !is_wide)
        return HEADING_AGREES;
    if (reading->faults >= reading->values + reading->empty_cells)
        return MOSTLY_FAULTS;
    if (has_spaces)
        return reading->heading_cells == reading->table.model.cells ? PLAUSIBLE : LOOSE;
    /* The faults of a single column may be the separators that it lacks. */
    if (reading->table.model.cells == 1 && reading->faults > 0)
        return LOOSE;
    return reading->values == 0 || (is_by_name && is_wide) ? LOOSE : PLAUSIBLE;
}

static const char *separator_name(char separator, char text[4])
{
    snprintf(text, 4, "'%c'", separator);
    return separator == '\t' ? "tab" : separator == ' ' ? "space" : text;
}

/* The last name that heads no column at all, or else the first. */
static void say_what_is_missing(const struct table *asked, struct span text, const char *separators)
{
    const char *missing = asked->names[0];

    for (size_t i = 1; i < asked->count; i++) {
        struct table alone = {.count = 1, .names = {asked->names[i]}};
        const char *separator = separators;
        while ((alone.separator = *separator++) &&
               find_heading(&alone, text, true).table.count == 0)
            continue;
        missing = alone.separator ? missing : asked->names[i];
    }
    complain(column_number(missing)
                 ? "column %s is missing, or has no number in its first rows"
                 : "no column is headed '%s', or no row of the heading's shape has a value there; "
                   "give another name, or its number from 1",
             missing);
}

bool find_columns(struct input *input, struct table *table)
{
    const char given[] = {table->separator, '\0'}, *separators = *given ? given : SEPARATORS;
    const struct span text = input_peek(input, SEARCHED_BYTES);
    struct reading best = {0};
    char rival = '\0', names[2][4];
    bool is_by_name = false;
    int best_score = 0;

    if (input->error)
        return false;
    for (size_t i = 0; i < table->count; i++)
        is_by_name |= column_number(table->names[i]) == 0;
    if (is_by_name && !*given && looks_like_json(text)) {
        table->read_row = read_json_row;
        return true;
    }
    table->read_row = read_delimited_row;
    for (const char *separator = separators; *separator; separator++) {
        table->separator = *separator;
        struct reading reading = find_heading(table, text, is_by_name);
        if (reading.table.count == 0)
            continue;
        find_model(&reading, text, is_by_name);
        try_reading(&reading, text);

        /* Within a rank, counter-like numbers beat small ones, such as the 4 of "4,294,967,296". */
        const int rank = rank_of(&reading, is_by_name);
        const int score =
            2 * rank + (reading.values == 0 || reading.table.first_value >= LARGE_NUMBER);
        if (rank > 0 && score > best_score) {
            best = reading;
            best_score = score;
            rival = '\0';
        } else if (rank > 0 && score == best_score && reading.checksum != best.checksum) {
            rival = *separator;
        }
    }
    if (best_score == 0)
        say_what_is_missing(table, text, separators);
    else if (rival)
        complain(
            "the separator could be %s or %s, which give other values; name it with --separator",
            separator_name(best.table.separator, names[0]), separator_name(rival, names[1]));
    else if (best.second_match)
        complain("'%s' is ambiguous: it heads columns %zu and %zu; give one's number",
                 table->names[best.ambiguous_name], best.first_match, best.second_match);
    *table = best.table;
    return best_score > 0 && !rival && !best.second_match;
}
