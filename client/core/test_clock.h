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

    if (!(load_gate(reader) & GATE_TEST_CLOCK))
        return false;
    *ns = ns_plus(FASTCLOCK_LOAD(reader->test_monotonic_ns),
                  is_wall ? FASTCLOCK_LOAD(reader->test_offset_ns) : 0);
    return true;
}

/* It stops where monotonic or realtime would wrap. */
static inline void advance_test_clock(struct reader *reader, int64_t by_ns)
{
    const int64_t last_ns = INT64_MAX - later_of(FASTCLOCK_LOAD(reader->test_offset_ns), 0);
    int64_t old_ns = FASTCLOCK_LOAD(reader->test_monotonic_ns);

    while (by_ns > 0 && old_ns < last_ns &&
           !REPLACE(reader->test_monotonic_ns, old_ns,
                    old_ns > last_ns - by_ns ? last_ns : old_ns + by_ns))
        continue;
}

#endif
