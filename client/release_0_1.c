/* The slow path that the inline reads of release 0.1 call. */
#include "client/core/coarse.h"
#include "client/core/state.h"
#include "client/core/view.h"
#include "process.h"

int64_t fastclock_slow_ns(enum fastclock_clock clock)
{
    const int64_t ns = fastclock_missed_ns(clock);

    if (load_gate(own) & GATE_RING)
        fastclock_open_view(own);
    return ns;
}

int64_t fastclock_slow_coarse_ns(enum fastclock_clock clock)
{
    if (clock != FASTCLOCK_MONOTONIC && clock != FASTCLOCK_REALTIME)
        return FASTCLOCK_UNKNOWN_NS;

    const int64_t ns = reader_coarse_ns(own, &fastclock_process_window, clock);
    if (load_gate(own) & FASTCLOCK_GATE_TICK)
        fastclock_open_view(own);
    return ns;
}
