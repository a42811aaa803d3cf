#include "value.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define UTF8_MARK "\xef\xbb\xbf"
#define UTF8_NO_BREAK_SPACE "\xc2\xa0"
#define LATIN1_NO_BREAK_SPACE '\xa0'
/* From here on, a double cannot hold every whole number. */
#define INEXACT_DOUBLES (UINT64_C(1) << 53)
/* Shorter runs of hexadecimal digits may be words, such as "face". */
#define SHORTEST_BARE_HEX 8

static bool is_padding(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '"' || byte == '\'' ||
           byte == LATIN1_NO_BREAK_SPACE;
}

/* The length of the padding at the text's start or at its end. */
static size_t padding_bytes(struct span text, bool at_end)
{
    static const char *const wide[] = {UTF8_MARK, UTF8_NO_BREAK_SPACE};

    if (text.begin == text.end)
        return 0;

    const char outermost = *(at_end ? text.end - 1 : text.begin);
    for (int i = 0; i < 2 && (outermost & 0x80); i++) {
        const size_t length = strlen(wide[i]);
        if ((size_t)(text.end - text.begin) >= length &&
            memcmp(at_end ? text.end - length : text.begin, wide[i], length) == 0)
            return length;
    }
    return is_padding(outermost);
}

struct span trimmed(struct span text)
{
    /* ="123" is how a file tells a spreadsheet to keep the digits as text. */
    if (text.end - text.begin > 1 && text.begin[0] == '=' && text.begin[1] == '"')
        text.begin++;
    for (size_t bytes; (bytes = padding_bytes(text, false));)
        text.begin += bytes;
    for (size_t bytes; (bytes = padding_bytes(text, true));)
        text.end -= bytes;
    return text;
}

static inline enum value_fault parse_digits(struct span text, unsigned base, uint64_t *value)
{
    bool overflows = false;
    uint64_t sum = 0;

    for (const char *at = text.begin; at < text.end; at++) {
        unsigned digit = (unsigned)(*at - '0');
        if (digit > 9) {
            if (base != 16 || !isxdigit((unsigned char)*at))
                return VALUE_IS_TEXT;
            digit = (unsigned)((*at | 0x20) - 'a' + 10);
        }
        overflows |= __builtin_mul_overflow(sum, base, &sum);
        overflows |= __builtin_add_overflow(sum, digit, &sum);
    }
    *value = sum;
    return text.begin == text.end ? VALUE_IS_TEXT : overflows ? VALUE_IS_TOO_LARGE : VALUE_IS_GOOD;
}

/* Such as 12,841,844,729,067, with any one mark between the groups. It changes the text. */
static enum value_fault parse_grouped(char *text, uint64_t *value)
{
    char *end = text + strspn(text, DIGITS);
    const size_t mark_bytes = strcspn(end, DIGITS);
    char mark[4] = "";
    int groups = 0;

    if (end == text || end - text > 3 || mark_bytes >= sizeof mark ||
        !(strchr(",. '", *end) || *end & 0x80))
        return VALUE_IS_TEXT;
    memcpy(mark, end, mark_bytes);
    for (const char *at = end; *at; at += mark_bytes + 3, end += 3, groups++) {
        if (strncmp(at, mark, mark_bytes) != 0 || strspn(at + mark_bytes, DIGITS) != 3)
            return VALUE_IS_TEXT;
        memmove(end, at + mark_bytes, 3);
    }
    return groups < 2 ? VALUE_IS_TEXT : parse_digits((struct span){text, end}, 10, value);
}

/* Such as 12841844729067.0 or 1.2841844729067e+13, which are good if no digit was lost. It changes
 * the text, unless that is no such number. */
static enum value_fault parse_float(char *text, bool has_decimal_comma, uint64_t *value)
{
    char *const point = text + strspn(text, DIGITS);
    const bool has_point = *point == '.' || (*point == ',' && has_decimal_comma && point[1]);
    const char *const fraction = point + has_point;
    const size_t places = strspn(fraction, DIGITS);
    char *end = point + has_point + places;
    unsigned long exponent = 0;

    if ((*end == 'e' || *end == 'E') &&
        (end[1] == '+' || (has_point && isdigit((unsigned char)end[1]))))
        exponent = strtoul(end + 1, &end, 10);
    if (point == text || *end)
        return VALUE_IS_TEXT;
    if (exponent > places)
        return VALUE_IS_ROUNDED;
    if (strspn(fraction + exponent, "0") != places - exponent)
        return VALUE_HAS_FRACTION;
    memmove(point, fraction, exponent);
    return parse_digits((struct span){text, point + exponent}, 10, value) == VALUE_IS_GOOD &&
                   *value < INEXACT_DOUBLES
               ? VALUE_IS_GOOD
               : VALUE_IS_ROUNDED;
}

enum value_fault parse_value(struct span text, struct notation notation, uint64_t *value)
{
    const size_t length = (size_t)(text.end - text.begin);
    const bool has_prefix = length > 2 && text.begin[0] == '0' && (text.begin[1] | 0x20) == 'x';

    if (has_prefix || notation.is_hex)
        return parse_digits((struct span){text.begin + (has_prefix ? 2 : 0), text.end}, 16, value);

    enum value_fault fault = parse_digits(text, 10, value);
    if (fault != VALUE_IS_TEXT)
        return fault;
    if (notation.is_whole && memchr(text.begin, '.', length))
        return VALUE_IS_SECONDS;
    if (memchr(text.begin, '\0', length))
        return VALUE_IS_BINARY;
    if (length >= SHORTEST_BARE_HEX && parse_digits(text, 16, value) == VALUE_IS_GOOD)
        return VALUE_IS_BARE_HEX;

    char copy[64] = "";
    if (length >= sizeof copy)
        return VALUE_IS_TEXT;
    memcpy(copy, text.begin, length);
    fault = parse_float(copy, notation.is_cell, value);
    return fault == VALUE_IS_TEXT && notation.is_cell ? parse_grouped(copy, value) : fault;
}

const char *value_fault_text(enum value_fault fault)
{
    static const char *const texts[] = {
        [VALUE_IS_GOOD] = "",
        [VALUE_IS_TOO_LARGE] = "it does not fit 64 bits",
        [VALUE_IS_ROUNDED] = "it has been rounded, as by a spreadsheet; save the column as text",
        [VALUE_HAS_FRACTION] = "it has a fraction, so it is not a count of cycles",
        [VALUE_IS_SECONDS] = "it is in seconds; take the trace with trace_clock set to x86-tsc",
        [VALUE_IS_BARE_HEX] = "for hexadecimal with no 0x, use --hex",
        [VALUE_IS_TEXT] = "use a whole number, in decimal or after 0x",
        [VALUE_IS_ROW] = "for a table, use --column; for a trace, --format ftrace",
        [VALUE_IS_BINARY] = "it is not text; for 64-bit values, use --format binary",
        [VALUE_IS_TOO_LONG] = "the line is too long",
    };

    return texts[fault];
}
