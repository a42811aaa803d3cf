#include "format.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* Gives the text after `key`, which has none of the characters that a spreadsheet may add. */
static bool find_word(const char *line, const char *key, char out[UTC_LOG_NAME_BYTES])
{
    const char *at = strstr(line, key);

    if (at)
        snprintf(out, UTC_LOG_NAME_BYTES, "%.*s", (int)strcspn(at + strlen(key), " ,;|\t\"\r\n"),
                 at + strlen(key));
    return at != NULL;
}

bool parse_title(const char *line, size_t bytes, struct log_title *title)
{
    char text[4 * UTC_LOG_NAME_BYTES], format[UTC_LOG_NAME_BYTES], day[UTC_LOG_NAME_BYTES];
    struct parsed_time time;

    snprintf(text, sizeof text, "%.*s", (int)earlier_of((int64_t)bytes, sizeof text), line);
    if (!strcasestr(text, UTC_LOG_TITLE) || !find_word(text, " format=", format))
        return false;
    *title = (struct log_title){.format = strtol(format, NULL, 10)};
    if (title->format != UTC_LOG_FORMAT)
        return true;
    if (!find_word(text, " day=", day) || !parse_time(day, &time))
        return false;
    title->day = time.second / DAY_S;
    return find_word(text, " host=", title->host) && find_word(text, " machine=", title->machine);
}

/* strptime would take one digit for two, and spaces before them. */
static const char *parse_field(const char *at, int digits, int most, int *value)
{
    for (*value = 0; at && digits > 0; digits--)
        at = isdigit((unsigned char)*at) ? (*value = *value * 10 + *at - '0', at + 1) : NULL;
    return *value <= most ? at : NULL;
}

static const char *after(const char *at, char separator)
{
    return at && *at == separator ? at + 1 : at;
}

static const char *parse_clock(const char *at, struct parsed_time *time)
{
    int hour, minute, second = 0;

    at = parse_field(after(parse_field(at, 2, 24, &hour), ':'), 2, 59, &minute);
    if (at && (*at == ':' || isdigit((unsigned char)*at)))
        at = parse_field(after(at, ':'), 2, 59, &second);
    if (at && *at == '.' && isdigit((unsigned char)at[1]))
        for (at++; isdigit((unsigned char)*at); at++)
            time->has_fraction |= *at != '0';
    time->has_time = true;
    time->second += hour * 3600 + minute * 60 + second;
    return hour == 24 && (minute != 0 || second != 0 || time->has_fraction) ? NULL : at;
}

static const char *parse_zone(const char *at, struct parsed_time *time)
{
    const int sign = *at == '-' ? -1 : 1;
    int hours, minutes = 0;

    if (*at == 'Z' || *at == 'z')
        return at + 1;
    if (*at != '+' && *at != '-')
        return at;
    at = parse_field(at + 1, 2, 23, &hours);
    if (at && (*at == ':' || isdigit((unsigned char)*at)))
        at = parse_field(after(at, ':'), 2, 59, &minutes);
    time->second -= (int64_t)sign * (hours * 3600 + minutes * 60);
    return at;
}

const char *parse_time(const char *text, struct parsed_time *time)
{
    int year, month, day;
    const char *at = after(parse_field(text, 4, 2261, &year), '-');

    at = parse_field(after(parse_field(at, 2, 12, &month), '-'), 2, 31, &day);

    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *time = (struct parsed_time){.second = timegm(&date)};
    /* timegm carries a day that the month lacks over to the next. */
    if (!at || year < 1970 || date.tm_mon != month - 1 || date.tm_mday != day)
        return NULL;
    if (!*at || !strchr("Tt ", *at) || !isdigit((unsigned char)at[1]))
        return at;
    at = parse_clock(at + 1, time);
    return at ? parse_zone(at, time) : NULL;
}

const char *second_text(int64_t second, char out[SECOND_TEXT_BYTES])
{
    struct tm date = {0};

    gmtime_r(&(time_t){(time_t)second}, &date);
    strftime(out, SECOND_TEXT_BYTES, "%Y-%m-%dT%H:%M:%SZ", &date);
    return out;
}
