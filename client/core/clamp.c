#include "clamp.h"

/* A reader can be frozen between any two loads, so their order is the proof:
 *  - the kernel's time before the slots: a slot that we do not see starts after that time;
 *  - the floor after the slots: pairs with the publisher, which raises it before it empties one;
 *  - the counter last: whatever has ended by then has ended within this call. */
void fastclock_clamp(const struct fastclock_segment *segment, int64_t kernel_ns,
                     struct clamp *clamp)
{
    struct fastclock_slot slots[FASTCLOCK_RING_SLOTS];
    const struct fastclock_slot *next = NULL;
    int count = 0;

    for (int i = 0; i < FASTCLOCK_RING_SLOTS; i++)
        count += slot_copy(&segment->ring[i], &slots[count]);
    int64_t floor_ns = FASTCLOCK_LOAD(segment->timeline.floor_ns);
    clamp->counter = fastclock_system_counter();

    for (const struct fastclock_slot *slot = slots; slot < slots + count; slot++) {
        if (clamp->counter >= slot_end(slot) || slot_is_stale(slot, clamp->counter, kernel_ns))
            floor_ns = later_of(floor_ns, slot_end_ns(slot));
        else if (!next || slot_begin(slot) < slot_begin(next))
            next = slot;
    }

    clamp->monotonic_ns = later_of(kernel_ns, floor_ns);
    if (!next) {
        clamp->state = floor_ns > kernel_ns ? CLAMP_AFTER_SLOTS : CLAMP_NONE;
    } else if (clamp->counter < slot_begin(next)) {
        clamp->state = CLAMP_BEFORE_SLOT;
        clamp->slot = *next;
        clamp->monotonic_ns = earlier_of(clamp->monotonic_ns, next->base_ns[FASTCLOCK_MONOTONIC]);
    } else {
        clamp->state = CLAMP_LIVE;
        clamp->slot = *next;
        clamp->monotonic_ns = slot_monotonic_ns(next, clamp->counter);
    }
    if (is_too_far_ahead(clamp->monotonic_ns, kernel_ns)) {
        clamp->state = CLAMP_DAMAGED;
        clamp->monotonic_ns = kernel_ns;
    }
}
