/* This process's reader, and the slow path of its inline reads. */
#include "process.h"

#include "client/core/coarse.h"
#include "client/core/fine.h"
#include "client/core/lease.h"

struct fastclock_window fastclock_process_window;
struct reader fastclock_process_reader = {
    .window = &fastclock_process_window,
#ifdef ATTACH_ONLY_AT_LOAD
    .no_retry = true,
#endif
};

void fastclock_process_after_fork(void)
{
    fastclock_end_lease_after_fork(own);
}

int64_t fastclock_missed_ns(enum fastclock_clock clock)
{
    if (FASTCLOCK_UNLIKELY((unsigned)clock >= FASTCLOCK_CLOCKS))
        return FASTCLOCK_UNKNOWN_NS;
    return reader_ns(own, &fastclock_process_window, clock);
}

int64_t fastclock_missed_realtime_coarse_ns(void)
{
    return reader_coarse_ns(own, &fastclock_process_window, FASTCLOCK_REALTIME);
}

int64_t fastclock_missed_monotonic_coarse_ns(void)
{
    return reader_coarse_ns(own, &fastclock_process_window, FASTCLOCK_MONOTONIC);
}
