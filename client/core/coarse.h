/* A read of a coarse clock that the inline read has missed. */
#ifndef FASTCLOCK_CLIENT_CORE_COARSE_H
#define FASTCLOCK_CLIENT_CORE_COARSE_H

#include "fallback_cache.h"

static inline clockid_t coarse_clock_id(enum fastclock_clock clock)
{
    return clock == FASTCLOCK_REALTIME ? CLOCK_REALTIME_COARSE : CLOCK_MONOTONIC_COARSE;
}

/* The time from a full read, which opens or closes the gate; or the test's. */
int64_t fastclock_full_coarse_read_ns(struct reader *reader, enum fastclock_clock clock);

/* The slow path, which with default settings every coarse read takes. */
static inline int64_t reader_coarse_ns(struct reader *reader, const struct fastclock_window *window,
                                       enum fastclock_clock clock)
{
    const int64_t kernel_ns = vdso_clock_ns(coarse_clock_id(clock));

    if (FASTCLOCK_LIKELY(fallback_is_cached(window, FASTCLOCK_LOAD(reader->cached[COARSE][clock]),
                                            COARSE, kernel_ns)))
        return kernel_ns;
    return fastclock_full_coarse_read_ns(reader, clock);
}

#endif
