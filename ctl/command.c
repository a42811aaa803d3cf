/* The values of a command's options. */
#include "command.h"

#include <ctype.h>

#include "common/text.h"
#include "output.h"

#define LEAST_SIZE 4096

const char *text_option(const struct arguments *arguments, const char *name)
{
    const char *value = NULL;

    for (const struct given_option *option = arguments->options; option->name; option++)
        if (strcmp(option->name, name) == 0)
            value = option->value;
    return value;
}

bool has_option(const struct arguments *arguments, const char *name)
{
    return text_option(arguments, name) != NULL;
}

int64_t time_option(const struct arguments *arguments, const char *name, int64_t least_ns,
                    int64_t most_ns, int64_t otherwise)
{
    const char *text = text_option(arguments, name);
    char least[32], most[32];
    int64_t ns = otherwise;

    if (text && !parse_duration(text, least_ns, most_ns, &ns))
        refuse("--%s '%s' is not allowed; use a time from %s to %s, with its unit", name, text,
               duration_text(least_ns, least, sizeof least),
               duration_text(most_ns, most, sizeof most));
    return ns;
}

long number_option(const struct arguments *arguments, const char *name, long most, long otherwise)
{
    const char *text = text_option(arguments, name);
    char *end;

    if (!text)
        return otherwise;
    const long number = strtol(text, &end, 10);
    if (*end || number < 1)
        refuse("--%s '%s' is not allowed; use a whole number from 1", name, text);
    if (number > most)
        refuse("--%s '%s' is not allowed; use at most %ld", name, text, most);
    return number;
}

int64_t size_option(const struct arguments *arguments, const char *name, int64_t otherwise)
{
    static const char units[] = "KMGT";
    const char *text = text_option(arguments, name);
    char *unit;

    if (!text)
        return otherwise;
    double bytes = strtod(text, &unit);
    unit += strspn(unit, " ");
    const char *found = *unit ? strchr(units, toupper((unsigned char)*unit)) : NULL;
    if (found) {
        bytes *= (double)(INT64_C(1024) << 10 * (found - units));
        unit++;
    }
    if ((*unit && !is_one_of(unit, strlen(unit), "b ib")) || !(bytes >= LEAST_SIZE && bytes < 1e18))
        refuse("--%s '%s' is not allowed; use a size from 4K, such as 32M", name, text);
    return (int64_t)bytes;
}
