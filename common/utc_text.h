/* The words for true time's sources, states and reasons, which the log and the tool share. */
#ifndef FASTCLOCK_COMMON_UTC_TEXT_H
#define FASTCLOCK_COMMON_UTC_TEXT_H

#include "ns.h"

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
