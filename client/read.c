/* The slow path of the inline reads. */
#include "client/core/coarse.h"
#include "client/core/fine.h"
#include "process.h"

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
