/* Text from and for people, in the daemon and the tool. */
#ifndef FASTCLOCK_COMMON_TEXT_H
#define FASTCLOCK_COMMON_TEXT_H

#include <locale.h>

#include "ns.h"

/* Call it first in main. Without it, the next two calls escape all that is not ASCII. */
static inline void read_text_as_utf8(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
}

/* Copies as much of `text` as fits, with control characters and bytes that are not UTF-8 written
 * as \xNN. What users name then cannot start a log line or steer a terminal. */
const char *printable_text(const char *text, char *out, size_t size);

/* The same for a JSON string, whose own escapes can carry ASCII's control characters. */
const char *utf8_text(const char *text, char *out, size_t size);

/* In the largest unit that gives a whole number, such as "16ms". */
const char *duration_text(int64_t ns, char *out, size_t size);

/* systemd's time spans ("1ms", "1 ms", "1min 30s"), except that a unit is required. False, with
 * *ns untouched, for anything else or a time out of range. */
bool parse_duration(const char *text, int64_t least_ns, int64_t most_ns, int64_t *ns);

/* Whether the first `length` bytes are among `words`, separated by spaces, in any letter case. */
bool is_one_of(const char *text, size_t length, const char *words);

/* To three digits in a fitting unit, such as "4.21 ms". */
const char *rounded_duration_text(int64_t ns, char *out, size_t size);

#endif
