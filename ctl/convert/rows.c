/* Converts any table, row by row, and copies all that is no value. */
#include "table.h"

#include <ctype.h>
#include <string.h>

/* Above the heading, a number this many times smaller than the first value is part of a title. */
#define TITLE_RATIO 1000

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
