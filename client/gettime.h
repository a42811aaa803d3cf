/* clock_gettime's interface over the inline read, for fastclock_gettime and the preload library. */
#ifndef FASTCLOCK_CLIENT_GETTIME_H
#define FASTCLOCK_CLIENT_GETTIME_H

#include "client/core/system.h"
#include "common/offsets.h"

/* False for a clock that libc must serve. That includes the coarse ones, which we could not serve
 * more cheaply through this interface. */
static inline bool clock_for_id(clockid_t clock_id, enum fastclock_clock *clock)
{
    for (*clock = 0; *clock < FASTCLOCK_CLOCKS; ++*clock)
        if (kernel_clock_id(*clock) == clock_id)
            return true;
    return false;
}

/* A time from the counter is never negative, so this can use the cheaper unsigned division. */
static inline void split_ns(int64_t ns, struct timespec *time)
{
    time->tv_sec = (time_t)((uint64_t)ns / NS_PER_S);
    time->tv_nsec = (long)((uint64_t)ns % NS_PER_S);
}

int fastclock_slow_gettime(enum fastclock_clock clock, struct timespec *time);

static inline __attribute__((always_inline)) int serve_gettime(enum fastclock_clock clock,
                                                               bool ordered, struct timespec *time)
{
    const struct fastclock_slot *ring = fastclock_process_window.page.segment.ring;
    int64_t ns;

    if (FASTCLOCK_UNLIKELY(
            !fastclock_window_read(&fastclock_process_window, clock, ordered, &ns, NULL)))
        return fastclock_slow_gettime(clock, time);
    if (ordered) {
        /* Either slot's base nearly always lies in the same second, and can be divided while the
         * counter is still being read. */
        const uint64_t second = (uint64_t)FASTCLOCK_LOAD(ring->base_ns[clock]) / NS_PER_S;
        const uint64_t rest_ns = (uint64_t)ns - second * NS_PER_S;
        if (FASTCLOCK_LIKELY(rest_ns < NS_PER_S)) {
            *time = (struct timespec){.tv_sec = (time_t)second, .tv_nsec = (long)rest_ns};
            return 0;
        }
    }
    split_ns(ns, time);
    return 0;
}

#endif
