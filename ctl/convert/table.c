#include "table.h"

#include <string.h>

static const char *after_spaces(const char *at)
{
    while (*at == ' ')
        at++;
    return at;
}

/* Within quotes, a quote is written twice. */
static const char *after_quotes(const char *at, const char *end)
{
    while (*at == '"') {
        at = memchr(at + 1, '"', (size_t)(end - at - 1));
        if (!at)
            return end;
        at++;
    }
    return at;
}

bool next_cell(const char **at, const char *end, char separator, struct span *cell)
{
    const char *place = after_quotes(after_spaces(*at), end);

    while (*place != separator && !is_line_end(*place))
        place++;
    *cell = (struct span){*at, place};
    if (separator == ' ')
        place = after_spaces(place);
    *at = place + (*place == separator);
    return !is_line_end(*place);
}

static bool is_heading(const struct table *table, struct span value)
{
    const size_t length = (size_t)(value.end - value.begin);

    return length == strlen(table->heading) && memcmp(value.begin, table->heading, length) == 0;
}

const char *find_in_column(const struct table *table, const char *at, const char *end,
                           struct span *value)
{
    struct span cell;
    bool has_more = true;

    *value = (struct span){at, at};
    for (size_t column = 0; has_more; column++) {
        has_more = next_cell(&at, end, table->separator, &cell);
        if (column == table->column)
            *value = trimmed(cell);
    }
    return at;
}

/* `*copied` is how far the text has been written. */
static void convert_value(struct input *input, const struct table *table, struct span value,
                          const char **copied, struct answers *answers)
{
    uint64_t counter;
    const enum value_fault fault = parse_value(value, table->notation, &counter);

    if (fault == VALUE_IS_GOOD) {
        const struct span answer = answer_value(answers, counter);
        if (answers_have_failed(answers))
            return;
        input_echo(input, (struct span){*copied, value.begin});
        input_echo(input, answer);
        *copied = value.end;
    } else if (fault < VALUE_IS_TEXT || (*input->at != '#' && !is_heading(table, value))) {
        note_bad_value(answers, value, fault);
    }
}

void convert_table(struct input *input, const struct table *table, struct answers *answers)
{
    size_t head_left = table->head_bytes;
    bool is_after_return = false;

    do {
        const char *copied = input->at;
        while (input->at < input->end && !answers_have_failed(answers)) {
            struct span value;
            const char *row_end = table->find_value(table, input->at, input->end, &value);
            if (row_end == input->end && !input->has_ended)
                break;

            const size_t bytes = (size_t)(row_end - input->at) + (row_end < input->end);
            /* The two halves of a CRLF each end a row here, but people count one. */
            answers->place += !(is_after_return && *input->at == '\n');
            is_after_return = *row_end == '\r';
            if (head_left > 0)
                head_left -= bytes;
            else if (value.begin != value.end)
                convert_value(input, table, value, &copied, answers);
            input->at += bytes;
        }
        if (answers_have_failed(answers))
            return;
        input_echo(input, (struct span){copied, input->at});
    } while (!ferror(input->output) && input_read(input));
}
