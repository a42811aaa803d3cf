/* The kernel's four clocks, and their distances from each other. */
#ifndef FASTCLOCK_COMMON_OFFSETS_H
#define FASTCLOCK_COMMON_OFFSETS_H

#include "ns.h"

static inline clockid_t kernel_clock_id(enum fastclock_clock clock)
{
    static const clockid_t ids[FASTCLOCK_CLOCKS] = {CLOCK_MONOTONIC, CLOCK_REALTIME, CLOCK_BOOTTIME,
                                                    CLOCK_TAI};
    return ids[clock];
}

/* Realtime minus monotonic, to the nanosecond: within one jiffy the coarse clocks stand still.
 * False if they moved between the reads every time, as they do under a faked clock. */
static inline bool exact_realtime_offset(int64_t (*read_ns)(clockid_t), int64_t *offset_ns)
{
    for (int attempt = 0; attempt < 4; attempt++) {
        const int64_t monotonic_ns = read_ns(CLOCK_MONOTONIC_COARSE);
        *offset_ns = ns_minus(read_ns(CLOCK_REALTIME_COARSE), monotonic_ns);
        if (read_ns(CLOCK_MONOTONIC_COARSE) == monotonic_ns)
            return true;
    }
    return false;
}

#endif
