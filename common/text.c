#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <wchar.h>
#include <wctype.h>

#include "ns.h"

#define LAST_CODE_POINT 0x10ffff

static const char *escape(const char *text, bool keep_ascii, char *out, size_t size)
{
    size_t used = 0;

    while (*text && used + sizeof "\\xNN" <= size) {
        wchar_t code;
        const size_t length = mbrtowc(&code, text, strnlen(text, 4), &(mbstate_t){0});
        /* Not iswprint, which refuses every character that is newer than the C library. */
        if (length > 4 || code > LAST_CODE_POINT ||
            (iswcntrl((wint_t)code) && !(keep_ascii && length == 1))) {
            used += (size_t)snprintf(out + used, size - used, "\\x%02x", (unsigned char)*text++);
        } else {
            memcpy(out + used, text, length);
            used += length;
            text += length;
        }
    }
    out[used] = '\0';
    return out;
}

const char *printable_text(const char *text, char *out, size_t size)
{
    return escape(text, false, out, size);
}

const char *utf8_text(const char *text, char *out, size_t size)
{
    return escape(text, true, out, size);
}

const char *duration_text(int64_t ns, char *out, size_t size)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {{"h", 3600 * NS_PER_S}, {"min", 60 * NS_PER_S}, {"s", NS_PER_S},
                 {"ms", NS_PER_MS},      {"us", NS_PER_US},      {"ns", 1}};
    size_t unit = 0;

    while (ns % units[unit].ns != 0)
        unit++;
    snprintf(out, size, "%" PRId64 "%s", ns / units[unit].ns, units[unit].name);
    return out;
}

bool is_one_of(const char *text, size_t length, const char *words)
{
    for (; *words; words += strspn(words, " ")) {
        const size_t word_length = strcspn(words, " ");
        if (word_length == length && strncasecmp(words, text, length) == 0)
            return true;
        words += word_length;
    }
    return false;
}

static double unit_ns(const char *text, size_t length)
{
    static const struct {
        const char *names;
        double ns;
    } units[] = {
        {"ns nsec", 1},
        {"us usec \u00b5s \u03bcs", 1e3},
        {"ms msec", 1e6},
        {"s sec second seconds", 1e9},
        {"m min minute minutes", 60e9},
        {"h hr hour hours", 3600e9},
    };

    /* To systemd this one is a month. */
    if (length == 1 && *text == 'M')
        return 0;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (is_one_of(text, length, units[i].names))
            return units[i].ns;
    return 0;
}

bool parse_duration(const char *text, int64_t least_ns, int64_t most_ns, int64_t *ns)
{
    double total_ns = 0;

    while (*text) {
        const size_t digits = strspn(text, "0123456789.");
        char *end;
        const double number = strtod(text, &end);
        if (digits == 0 || end != text + digits)
            return false;

        const char *unit = end + strspn(end, " \t");
        const size_t unit_length = strcspn(unit, "0123456789. \t");
        const double scale_ns = unit_ns(unit, unit_length);
        if (scale_ns == 0)
            return false;
        total_ns += number * scale_ns;
        text = unit + unit_length + strspn(unit + unit_length, " \t");
    }
    if (round(total_ns) < (double)least_ns || round(total_ns) > (double)most_ns)
        return false;
    *ns = llround(total_ns);
    return true;
}

const char *rounded_duration_text(int64_t ns, char *out, size_t size)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)ns;
    size_t unit = 0;

    for (; fabs(value) >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    snprintf(out, size, fabs(value) < 999.5 ? "%.3g %s" : "%.0f %s", value, units[unit]);
    return out;
}
