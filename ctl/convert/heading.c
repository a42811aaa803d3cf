/* Finding a table's separator, and the column that the user has named, from its first rows. */
#include "table.h"

#include <ctype.h>

#include "ctl/output.h"

#define SEARCHED_BYTES (256 << 10)
/* In order of preference. A comma comes late, since it can also be a decimal mark. */
#define SEPARATORS "\t;,| "

struct wanted {
    const char *name; /* null if it is given by number */
    struct notation notation;
    char separator;
    size_t column;
};

struct row {
    const char *end; /* after its line end */
    size_t cells, filled_cells, numbers;
    size_t matches, first_match, last_match;
    struct span matching_cell, wanted_cell;
    bool has_value; /* in the wanted column */
};

/* What the rows look like with one separator. */
struct layout {
    struct row heading; /* zeros if there is none */
    const char *data;
    size_t column, values;
};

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

static struct row read_row(const char *at, const char *end, const struct wanted *wanted)
{
    struct row row = {0};

    for (bool has_more = true; has_more; row.cells++) {
        struct span cell;
        uint64_t ignored;
        has_more = next_cell(&at, end, wanted->separator, &cell);
        cell = trimmed(cell);
        /* Between spaces, the '#' before a heading is no column. */
        if (wanted->separator == ' ' && row.cells == 0 && has_more && has_name(cell, "#")) {
            has_more = next_cell(&at, end, ' ', &cell);
            cell = trimmed(cell);
        }

        const bool is_number = parse_value(cell, wanted->notation, &ignored) < VALUE_IS_TEXT;
        row.filled_cells += cell.begin != cell.end;
        row.numbers += is_number;
        if (row.cells == wanted->column) {
            row.wanted_cell = cell;
            row.has_value = is_number;
        }
        if (wanted->name && has_name(cell, wanted->name)) {
            row.first_match = row.matches++ ? row.first_match : row.cells;
            row.last_match = row.cells;
            row.matching_cell = cell;
        }
    }
    row.end = at + (at < end);
    return row;
}

/* A title can hold the name too, so the heading is the last row that does before the first value.
 * Rows with no number straight after it, such as units or a rule, belong to it. */
static struct layout layout_by_name(struct span text, struct wanted wanted)
{
    struct layout layout = {0};

    for (const char *at = text.begin; at < text.end && layout.values == 0;) {
        const struct row row = read_row(at, text.end, &wanted);
        if (row.matches > 0) {
            layout = (struct layout){.heading = row, .data = row.end, .column = row.first_match};
            wanted.column = row.first_match;
        } else if (layout.data == at && row.numbers == 0) {
            layout.data = row.end;
        } else if (layout.data) {
            /* A heading of two words would put a table of spaces out of step. */
            layout.values =
                row.has_value && (wanted.separator != ' ' || row.cells >= layout.heading.cells);
        }
        at = row.end;
    }
    return layout;
}

/* The heading is a row with no number, and with more cells than any title above it has. */
static struct layout layout_by_number(struct span text, struct wanted wanted)
{
    struct layout layout = {.data = text.begin, .column = wanted.column};
    size_t widest = 0;

    for (const char *at = text.begin; at < text.end;) {
        const struct row row = read_row(at, text.end, &wanted);
        if (row.numbers == 0 &&
            (layout.data == at ||
             (row.filled_cells > widest && row.cells > wanted.column && layout.values < 3))) {
            layout.data = row.end;
            layout.values = 0;
            if (row.wanted_cell.begin != row.wanted_cell.end)
                layout.heading.matching_cell = row.wanted_cell;
        }
        layout.values += row.has_value;
        widest = row.filled_cells > widest ? row.filled_cells : widest;
        at = row.end;
    }
    return layout;
}

static bool is_better(const struct layout *one, const struct layout *other, char separator)
{
    if (one->values != other->values)
        return one->values > other->values;
    /* With no values to go by, words in a title must not pass for a heading. */
    return one->values == 0 && separator != ' ' && one->heading.cells > other->heading.cells;
}

static struct span first_rows(struct input *input)
{
    while (input->end - input->at < SEARCHED_BYTES && input_read(input))
        continue;
    return (struct span){input->at, input->end};
}

bool find_column(struct input *input, const char *column, struct table *table)
{
    const bool is_number = column[strspn(column, DIGITS)] == '\0';
    struct wanted wanted = {
        .name = is_number ? NULL : column,
        .notation = table->notation,
        .column = is_number ? strtoul(column, NULL, 10) - 1 : SIZE_MAX,
    };
    const struct span text = first_rows(input);
    struct layout best = {0};

    if (input->error)
        return false;
    for (const char *separator = SEPARATORS; *separator; separator++) {
        wanted.separator = *separator;

        const struct layout layout = (is_number ? layout_by_number : layout_by_name)(text, wanted);
        if (is_better(&layout, &best, *separator)) {
            best = layout;
            table->separator = *separator;
        }
    }
    if (!best.data) {
        complain(is_number ? "column %s is missing, or has no number in its first rows"
                           : "no column is headed '%s'; give another name, or its number from 1",
                 column);
        return false;
    }
    if (best.heading.matches > 1) {
        complain("'%s' is ambiguous: it heads columns %zu and %zu; give one's number", column,
                 best.heading.first_match + 1, best.heading.last_match + 1);
        return false;
    }

    const struct span heading = best.heading.matching_cell;
    table->find_value = find_in_column;
    table->column = best.column;
    table->head_bytes = (size_t)(best.data - text.begin);
    snprintf(table->heading, sizeof table->heading, "%.*s", (int)(heading.end - heading.begin),
             heading.begin ? heading.begin : "");
    return true;
}
