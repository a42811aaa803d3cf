/* clock_gettime's interface over the inline read, for fastclock_gettime and the preload library. */
#ifndef FASTCLOCK_GETTIME_H
#define FASTCLOCK_GETTIME_H

#include "system.h"

/* False for a clock that libc must serve, which includes the coarse ones: it has no cheaper way. */
static inline bool clock_for_id(clockid_t clock_id, enum fastclock_clock *clock)
{
    if (FASTCLOCK_LIKELY(clock_id == CLOCK_REALTIME || clock_id == CLOCK_MONOTONIC))
        *clock = clock_id == CLOCK_REALTIME ? FASTCLOCK_REALTIME : FASTCLOCK_MONOTONIC;
    else if (clock_id == CLOCK_BOOTTIME || clock_id == CLOCK_TAI)
        *clock = clock_id == CLOCK_TAI ? FASTCLOCK_TAI : FASTCLOCK_BOOTTIME;
    else
        return false;
    return FASTCLOCK_HAS_COUNTER;
}

/* For a time from the counter, which is never negative: that spares the division its signs. */
static inline void split_ns(int64_t ns, struct timespec *time)
{
    time->tv_sec = (time_t)((uint64_t)ns / NS_PER_S);
    time->tv_nsec = (long)((uint64_t)ns % NS_PER_S);
}

int fastclock_slow_gettime(enum fastclock_clock clock, struct timespec *time);

static inline __attribute__((always_inline)) int serve_gettime(enum fastclock_clock clock,
                                                               bool ordered, struct timespec *time)
{
    int64_t ns;

    if (FASTCLOCK_UNLIKELY(!fastclock_try_read(clock, ordered, &ns, NULL)))
        return fastclock_slow_gettime(clock, time);
    split_ns(ns, time);
    return 0;
}

#endif
