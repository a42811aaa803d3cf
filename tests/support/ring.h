#ifndef FASTCLOCK_TESTS_RING_H
#define FASTCLOCK_TESTS_RING_H

#include <fastclock.h>

/* The inline read, for a counter value that the test chooses. */
static inline bool ring_read(const struct fastclock_slot *ring, uint64_t epoch_cycles,
                             uint64_t counter, enum fastclock_clock clock, int64_t *ns,
                             int64_t *monotonic_ns)
{
    return fastclock_slot_read(fastclock_pick_slot(ring, (uint32_t)epoch_cycles, counter), counter,
                               NULL, clock, ns, monotonic_ns);
}

#endif
