#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "ns.h"

/* The length of the printable UTF-8 character at `text`, or 0. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};

    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;

    const size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    uint32_t code = text[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fu);
    }
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

static const char *escape(const char *text, bool keep_ascii, char *out, size_t size)
{
    size_t used = 0;

    while (*text && used + sizeof "\\xNN" <= size) {
        const unsigned char *bytes = (const unsigned char *)text;
        const size_t length = keep_ascii && *bytes < 0x80 ? 1 : printable_length(bytes);
        if (length == 0) {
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
