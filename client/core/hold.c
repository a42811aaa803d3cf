#include "hold.h"

#include "common/slot.h"
#include "system.h"

static bool is_too_far_ahead(int64_t held_ns, int64_t kernel_ns)
{
    /* The second read tells damage from a reader that was frozen after the first. */
    return ns_minus(held_ns, kernel_ns) > FURTHEST_AHEAD_NS &&
           ns_minus(held_ns, system_clock_ns(CLOCK_MONOTONIC)) > FURTHEST_AHEAD_NS;
}

/* A reader can be frozen between any two loads, so their order is the proof:
 *  - the kernel's time before the slots: a slot that we do not see starts after that time;
 *  - the floor after the slots: pairs with the publisher, which raises it before it empties one;
 *  - the counter last: whatever has ended by then has ended within this call. */
void fastclock_hold(const struct fastclock_segment *segment, int64_t kernel_ns, struct hold *hold)
{
    struct fastclock_slot slots[FASTCLOCK_RING_SLOTS];
    const struct fastclock_slot *next = NULL;
    int count = 0;

    for (int i = 0; i < FASTCLOCK_RING_SLOTS; i++)
        count += slot_copy(&segment->ring[i], &slots[count]);
    int64_t floor_ns = FASTCLOCK_LOAD(segment->timeline.floor_ns);
    hold->counter = fastclock_system_counter();

    for (const struct fastclock_slot *slot = slots; slot < slots + count; slot++) {
        if (hold->counter >= slot_end(slot) || slot_is_stale(slot, hold->counter, kernel_ns))
            floor_ns = later_of(floor_ns, slot_end_ns(slot));
        else if (!next || slot_begin(slot) < slot_begin(next))
            next = slot;
    }

    hold->monotonic_ns = later_of(kernel_ns, floor_ns);
    if (!next) {
        hold->state = floor_ns > kernel_ns ? HOLD_AFTER_SLOTS : HOLD_RELEASED;
    } else if (hold->counter < slot_begin(next)) {
        hold->state = HOLD_BEFORE_SLOT;
        hold->slot = *next;
        hold->monotonic_ns = earlier_of(hold->monotonic_ns, next->base_ns[FASTCLOCK_MONOTONIC]);
    } else {
        hold->state = HOLD_LIVE;
        hold->slot = *next;
        hold->monotonic_ns = slot_monotonic_ns(next, hold->counter);
    }
    if (is_too_far_ahead(hold->monotonic_ns, kernel_ns)) {
        hold->state = HOLD_DAMAGED;
        hold->monotonic_ns = kernel_ns;
    }
}
