/* JSON lines, as a table whose columns are the keys of each line's object. json-c cannot say where
 * in the text a value lies, so this finds only that, and leaves every other byte alone. */
#include "table.h"

#include <json.h>
#include <string.h>

#define NOT_AN_OBJECT "is not one whole JSON object"

static const char *after_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

/* From its opening quote. The line's end if it is not closed. */
static const char *closing_quote(const char *at)
{
    for (at++; *at != '"' && !is_line_end(*at); at++)
        at += *at == '\\' && !is_line_end(at[1]);
    return at;
}

/* The key has its quotes. */
static bool is_key(struct span key, const char *name)
{
    const size_t bytes = (size_t)(key.end - key.begin);

    if (!memchr(key.begin, '\\', bytes))
        return bytes == strlen(name) + 2 && memcmp(key.begin + 1, name, bytes - 2) == 0;

    char *copy = strndup(key.begin, bytes);
    json_object *text = copy ? json_tokener_parse(copy) : NULL;
    const bool is_same = text && strcmp(json_object_get_string(text), name) == 0;
    json_object_put(text);
    free(copy);
    return is_same;
}

static void take_value(const struct table *table, const char *at, struct row *row)
{
    const bool is_string = *at == '"';
    const struct span text = is_string ? (struct span){at + 1, closing_quote(at)}
                                       : (struct span){at, at + strcspn(at, " \t,}\r\n")};

    if (row->count == MOST_COLUMNS) {
        row->fault = "repeats a key too often";
    } else if (is_string || strncmp(at, "null", 4) != 0) {
        add_value(table, text, row);
        row->values[row->count - 1].needs_quotes = !is_string;
    }
}

void read_json_row(const struct table *table, const char *at, const char *end, struct row *row)
{
    uint64_t missing = (UINT64_C(1) << table->count) - 1;
    size_t depth = 0;

    (void)end;
    row->end = line_end(at);
    const struct span line = trimmed((struct span){at, row->end});
    if (line.begin == line.end)
        return;
    for (at = line.begin; at < line.end && (depth > 0 || (at == line.begin && *at == '{')); at++) {
        depth += (size_t)(*at == '{' || *at == '[') - (size_t)(*at == '}' || *at == ']');
        if (*at != '"')
            continue;
        const struct span key = {at, closing_quote(at) + 1};
        at = key.end - 1;
        if (depth != 1 || at == row->end || *after_blanks(key.end) != ':')
            continue;
        bool is_named = false;
        for (size_t i = 0; i < table->count; i++) {
            if (is_key(key, table->names[i])) {
                missing &= ~(UINT64_C(1) << i);
                is_named = true;
            }
        }
        if (is_named)
            take_value(table, after_blanks(after_blanks(key.end) + 1), row);
    }
    if (depth > 0 || at != line.end) {
        row->fault = NOT_AN_OBJECT;
        row->count = 0;
    } else if (missing) {
        row->fault = "lacks a key that was named";
    }
}

bool looks_like_json(struct span text)
{
    const char *at = trimmed(text).begin;

    at += strspn(at, " \r\n");
    return *at == '{' && *after_blanks(at + 1) == '"' &&
           trimmed((struct span){at, line_end(at)}).end[-1] == '}';
}
