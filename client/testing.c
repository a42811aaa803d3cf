#include "fastclock/testing.h"

#include "client/core/test_clock.h"
#include "process.h"

void fastclock_test_clock_start(int64_t realtime_ns, int64_t monotonic_ns)
{
    FASTCLOCK_STORE(own->test_monotonic_ns, monotonic_ns);
    FASTCLOCK_STORE(own->test_offset_ns, ns_minus(realtime_ns, monotonic_ns));
    fastclock_test_clock_set_sync(FASTCLOCK_SYNC_SYNCHRONIZED, 0);
    fastclock_set_test_clock(own, true);
}

void fastclock_test_clock_advance(int64_t ns)
{
    int64_t old_ns = FASTCLOCK_LOAD(own->test_monotonic_ns);

    while (!REPLACE(own->test_monotonic_ns, old_ns, test_time_after(own, old_ns, ns)))
        continue;
}

void fastclock_test_clock_step(int64_t ns)
{
    __atomic_fetch_add(&own->test_offset_ns, ns, __ATOMIC_RELEASE);
}

void fastclock_test_clock_set_sync(enum fastclock_sync state, int64_t error_ns)
{
    FASTCLOCK_STORE(own->test_sync, state);
    FASTCLOCK_STORE(own->test_error_ns, later_of(error_ns, 0));
}

void fastclock_test_clock_stop(void)
{
    fastclock_set_test_clock(own, false);
}
