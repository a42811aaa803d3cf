/* What time it is when the inline read has missed. */
#ifndef FASTCLOCK_HOLD_H
#define FASTCLOCK_HOLD_H

#include "common/ns.h"

enum hold_state {
    HOLD_LIVE,        /* a slot covers the counter */
    HOLD_BEFORE_SLOT, /* none does, but one is about to */
    HOLD_AFTER_SLOTS, /* none is to come, and the kernel has yet to reach the end of the last */
    HOLD_RELEASED,    /* the kernel's time needs no holding, until the ring changes */
    HOLD_DAMAGED      /* the segment is further ahead of the kernel than it can be */
};

struct hold {
    enum hold_state state;
    int64_t monotonic_ns;
    uint64_t counter;
    struct fastclock_slot slot; /* the live slot, or the one to come */
};

/* The live slot's time; or `kernel_ns`, which the caller has just read, held between the end of
 * the last slot and the start of the next. */
void fastclock_hold(const struct fastclock_segment *segment, int64_t kernel_ns, struct hold *hold);

#endif
