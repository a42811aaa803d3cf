#include "gettime.h"

#include "client/core/fine.h"
#include "client/core/test_clock.h"
#include "common/sanitizer.h"
#include "process.h"

/* Unlike split_ns, this takes a negative time too, which a mock clock can give. */
static int give(int64_t ns, struct timespec *time)
{
    *time = ns_timespec(ns);
    if (time->tv_nsec < 0)
        *time = (struct timespec){.tv_sec = time->tv_sec - 1,
                                  .tv_nsec = time->tv_nsec + (long)NS_PER_S};
    return 0;
}

/* A process that has never followed a segment keeps libc's answer: a faked time may not fit in
 * nanoseconds. */
int fastclock_slow_gettime(enum fastclock_clock clock, struct timespec *time)
{
    if (FASTCLOCK_UNLIKELY(FASTCLOCK_LOAD(fastclock_process_window.gate) & GATE_RING))
        return give(fastclock_full_read_ns(own, clock), time);

    const uint64_t cached = FASTCLOCK_LOAD(own->cached[FINE][clock]);
    const int result = FASTCLOCK_LOAD(fastclock_system_gettime)(kernel_clock_id(clock), time);

    if (result != 0 ||
        fallback_is_cached(&fastclock_process_window, cached, FINE, timespec_ns(*time)))
        return result;

    const int64_t ns = fastclock_full_read_ns(own, clock);
    if (FASTCLOCK_LOAD(own->floor_ns[FINE]) == 0 && !(load_gate(own) & GATE_TEST_CLOCK))
        return 0;
    return give(ns, time);
}

int(fastclock_gettime)(int clock_id, struct timespec *time)
{
    const bool is_wall = clock_id == CLOCK_REALTIME_COARSE;
    enum fastclock_clock clock;
    int64_t ns;

    if (time)
        mark_as_written(time, sizeof *time);
    if (FASTCLOCK_LIKELY(time && clock_for_id(clock_id, &clock)))
        return serve_gettime(clock, true, time);
    if (time && (is_wall || clock_id == CLOCK_MONOTONIC_COARSE) &&
        test_clock_ns(own, is_wall ? FASTCLOCK_REALTIME : FASTCLOCK_MONOTONIC, &ns))
        return give(ns, time);
    return FASTCLOCK_LOAD(fastclock_system_gettime)(clock_id, time);
}
