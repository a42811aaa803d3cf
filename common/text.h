/* Text from and for people, in the daemon and the tool. */
#ifndef FASTCLOCK_COMMON_TEXT_H
#define FASTCLOCK_COMMON_TEXT_H

#include "ns.h"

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

/* True time's words, which the log and the tool share. */

#define TIME_SOURCES (FASTCLOCK_TIME_SOURCE_PHC + 1)

/* As in TimeSource=. Empty for none, and for one that this release does not know. */
const char *time_source_name(uint64_t source);

const char *sync_name(enum fastclock_sync state);

/* Why true time is unknown. */
struct doubt {
    const char *name;
    const char *text;
    const char *advice;
};

const struct doubt *describe_doubt(uint32_t doubt, uint64_t source);

/* What a grandmaster's clockAccuracy stands for, or 0 if it states none. From 0x17, which is 1 ps,
 * the codes go 1, 2.5, 10, 25 and so on, up to 1 s; the last is 10 s. */
static inline int64_t clock_accuracy_ns(uint8_t code)
{
    int64_t half_ps = code % 2 ? 2 : 5;

    if (code < 0x17 || code >= 0x30)
        return code == 0x30 ? 10 * NS_PER_S : 0;
    for (int tens = (code - 0x17) / 2; tens > 0; tens--)
        half_ps *= 10;
    return (half_ps + 1999) / 2000;
}

#define REFERENCE_TEXT_BYTES 640

/* The grandmaster or the hardware clock, what it claims, and what it lacks, in a sentence. */
const char *reference_text(const struct fastclock_reference *reference,
                           char out[REFERENCE_TEXT_BYTES]);

#endif
