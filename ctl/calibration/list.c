#include "list.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UTF8_MARK "\xef\xbb\xbf"
#define UTF8_NO_BREAK_SPACE "\xc2\xa0"

static int next_byte(struct list *list)
{
    if (list->taken == list->filled) {
        ssize_t got;
        fflush(list->output);
        do
            got = read(list->descriptor, list->buffer, sizeof list->buffer);
        while (got < 0 && errno == EINTR);
        if (got < 0)
            list->error = errno;
        if (got <= 0)
            return EOF;
        list->taken = 0;
        list->filled = (size_t)got;
    }
    return list->buffer[list->taken++];
}

/* Values are ASCII, so any other UTF-16 character only has to become some stand-in that is no
 * digit. */
static int next_character(struct list *list)
{
    const int first = next_byte(list);

    if (list->encoding == UNSEEN) {
        list->encoding = first == 0xff ? UTF16_LITTLE : first == 0xfe ? UTF16_BIG : BYTES;
        if (list->encoding == BYTES)
            return first;
        return next_byte(list) == (first ^ 1) ? ' ' : '?';
    }
    if (list->encoding == BYTES || first == EOF)
        return first;

    const int second = next_byte(list);
    if (second == EOF)
        return '?';
    const int unit = list->encoding == UTF16_LITTLE ? second << 8 | first : first << 8 | second;
    return unit < 0x80 ? unit : unit == 0xa0 || unit == 0xfeff ? ' ' : '?';
}

/* Gives the line's whole length, though only its start is kept. LF, CRLF and CR each end one. */
static bool read_line(struct list *list, size_t *length)
{
    int character = next_character(list);

    if (list->after_return && character == '\n')
        character = next_character(list);
    if (character == EOF)
        return false;
    for (*length = 0; character != EOF && character != '\n' && character != '\r';
         character = next_character(list)) {
        if (*length < LONGEST_LINE)
            list->text[*length] = (char)(character == 0 ? '?' : character);
        ++*length;
    }
    list->text[*length < LONGEST_LINE ? *length : LONGEST_LINE] = '\0';
    list->after_return = character == '\r';
    return true;
}

static size_t padding_at(const char *text)
{
    if (strncmp(text, UTF8_MARK, strlen(UTF8_MARK)) == 0)
        return strlen(UTF8_MARK);
    if (strncmp(text, UTF8_NO_BREAK_SPACE, strlen(UTF8_NO_BREAK_SPACE)) == 0)
        return strlen(UTF8_NO_BREAK_SPACE);
    return *text && strchr(" \t\"'", *text);
}

/* A spreadsheet quotes a value, and ends it with the separators of its empty columns. */
static char *trimmed(char *text)
{
    while (padding_at(text))
        text += padding_at(text);

    char *end = text;
    for (char *place = text; *place;) {
        const size_t padding = *place == ',' || *place == ';' ? 1 : padding_at(place);
        place += padding ? padding : 1;
        if (!padding)
            end = place;
    }
    *end = '\0';
    return text;
}

/* Null if it is a value. */
static const char *fault_of(const char *text, uint64_t *value)
{
    const bool is_hex = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
    const char *digits = is_hex ? text + 2 : text;
    const size_t count = strspn(digits, is_hex ? "0123456789abcdefABCDEF" : "0123456789");

    if (count > 0 && digits[count] == '\0') {
        errno = 0;
        *value = strtoull(digits, NULL, is_hex ? 16 : 10);
        return errno == 0 ? NULL : "it does not fit 64 bits";
    }
    if (count > 0 && !is_hex && (strstr(text, "E+") || strstr(text, "e+")))
        return "it has been rounded, as by a spreadsheet; save the column as text";
    return "use one whole number a line, in decimal or after 0x";
}

bool list_next(struct list *list, struct list_line *line)
{
    size_t length;

    if (!read_line(list, &length))
        return false;
    *line = (struct list_line){LINE_BLANK, ++list->lines, .text = trimmed(list->text)};
    if (line->text[0] == '#' || (line->text[0] == '\0' && length <= LONGEST_LINE))
        return true;

    const bool is_first = !list->has_content;
    list->has_content = true;
    line->fault =
        length > LONGEST_LINE ? "the line is too long" : fault_of(line->text, &line->value);
    if (!line->fault)
        line->kind = LINE_VALUE;
    else
        line->kind = is_first && !strchr("0123456789+-.", line->text[0]) ? LINE_HEADING : LINE_BAD;
    return true;
}
