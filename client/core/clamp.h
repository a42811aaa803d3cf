/* The monotonic time when the inline read has missed. With no slot for the present it is the
 * kernel's, clamped so that it cannot go back from the last slot or pass the start of the next. */
#ifndef FASTCLOCK_CLIENT_CORE_CLAMP_H
#define FASTCLOCK_CLIENT_CORE_CLAMP_H

#include "common/slot.h"
#include "system.h"

enum clamp_state {
    CLAMP_LIVE,        /* a slot covers the counter */
    CLAMP_BEFORE_SLOT, /* none does, but one is about to */
    CLAMP_AFTER_SLOTS, /* none is to come, and the kernel has yet to reach the end of the last */
    CLAMP_NONE,        /* the kernel's time needs no clamping, until the ring changes */
    CLAMP_DAMAGED      /* the segment is further ahead of the kernel than it can be */
};

struct clamp {
    enum clamp_state state;
    int64_t monotonic_ns;
    uint64_t counter;
    struct fastclock_slot slot; /* the live slot, or the one to come */
};

/* The second read of the kernel's clock is for a reader that was frozen after the first. */
static inline bool is_too_far_ahead(int64_t monotonic_ns, int64_t kernel_ns)
{
    return ns_minus(monotonic_ns, kernel_ns) > FURTHEST_AHEAD_NS &&
           ns_minus(monotonic_ns, system_clock_ns(CLOCK_MONOTONIC)) > FURTHEST_AHEAD_NS;
}

/* The live slot's time; or `kernel_ns`, which the caller has just read, clamped between the end of
 * the last slot and the start of the next. */
void fastclock_clamp(const struct fastclock_segment *segment, int64_t kernel_ns,
                     struct clamp *clamp);

#endif
