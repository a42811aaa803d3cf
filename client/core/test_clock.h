/* The reader's side of <fastclock/testing.h>. Turning it on closes the gate and keeps it closed, so
 * only the slow path has to know. */
#ifndef FASTCLOCK_CLIENT_CORE_TEST_CLOCK_H
#define FASTCLOCK_CLIENT_CORE_TEST_CLOCK_H

#include "state.h"

/* False while the clock is off. */
static inline bool test_clock_ns(const struct reader *reader, enum fastclock_clock clock,
                                 int64_t *ns)
{
    const bool is_wall = clock == FASTCLOCK_REALTIME || clock == FASTCLOCK_TAI;

    if (!(load_gate(reader) & GATE_TEST_CLOCK) || FASTCLOCK_LOAD(reader->test_is_elsewhere))
        return false;
    *ns = ns_plus(FASTCLOCK_LOAD(reader->test_monotonic_ns),
                  is_wall ? FASTCLOCK_LOAD(reader->test_offset_ns) : 0);
    return true;
}

/* That much later than a monotonic time, but no later than where monotonic or realtime would wrap.
 */
static inline int64_t test_time_after(const struct reader *reader, int64_t from_ns, int64_t by_ns)
{
    const int64_t last_ns = INT64_MAX - later_of(FASTCLOCK_LOAD(reader->test_offset_ns), 0);

    if (by_ns <= 0 || from_ns >= last_ns)
        return from_ns;
    return from_ns > last_ns - by_ns ? last_ns : from_ns + by_ns;
}

#endif
