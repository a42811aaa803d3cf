/* A read that missed the fast path: tell the time, and open or close the fast path for the next. */
#include "common/offsets.h"
#include "common/slot.h"
#include "reader.h"

/* Closed, the fast path does not even read the counter, and cannot take an old slot for a new one
 * when a counter that was reset comes round to it again. */
static void set_fast_path(struct fastclock_view *view, const struct reading *reading)
{
    const struct fastclock_slot *ring = NULL;

    if (reading->fast) {
        ring = reading->membership.mapping->segment->ring;
        if (FASTCLOCK_LOAD(view->epoch_cycles) != slot_cycles(&reading->hold.slot))
            FASTCLOCK_STORE(view->epoch_cycles, slot_cycles(&reading->hold.slot));
    }
    if (FASTCLOCK_LOAD(view->ring) != ring)
        FASTCLOCK_STORE(view->ring, ring);
}

/* Carries a held monotonic time over to `clock`, whose kernel time was read after monotonic's. */
static int64_t on_clock(const struct reading *reading, enum fastclock_clock clock,
                        int64_t kernel_monotonic_ns, int64_t kernel_ns)
{
    const struct hold *hold = &reading->hold;

    if (clock == FASTCLOCK_MONOTONIC)
        return hold->monotonic_ns;
    if (hold->state == HOLD_LIVE || hold->state == HOLD_BEFORE_SLOT)
        return ns_plus(hold->monotonic_ns, slot_offset_ns(&hold->slot, clock));
    if (hold->monotonic_ns == kernel_monotonic_ns)
        return kernel_ns;

    /* The daemon may have missed a step. After one back, its offset no longer applies; after one
     * forward, the kernel's time is the later of the two. */
    const int64_t offset_ns =
        FASTCLOCK_LOAD(reading->membership.mapping->segment->timeline.offset_ns[clock]);
    if (ns_minus(ns_plus(kernel_monotonic_ns, offset_ns), kernel_ns) > OFFSET_SLACK_NS)
        return kernel_ns;
    return later_of(kernel_ns, ns_plus(hold->monotonic_ns, offset_ns));
}

void fastclock_full_read(struct reader *reader, enum fastclock_clock clock, struct reading *reading)
{
    struct hold *hold = &reading->hold;

    if (!FASTCLOCK_LOAD(reader->view->ring))
        fastclock_look_if_due(reader, system_clock_ns(CLOCK_MONOTONIC));
    fastclock_try_to_join(reader);
    if (!FASTCLOCK_LOAD(reader->told_time))
        __atomic_store_n(&reader->told_time, true, __ATOMIC_SEQ_CST); /* pairs with a join */

    const int64_t kernel_monotonic_ns = system_clock_ns(CLOCK_MONOTONIC);
    const int64_t kernel_ns = clock == FASTCLOCK_MONOTONIC
                                  ? kernel_monotonic_ns
                                  : system_clock_ns(kernel_clock_id(clock));
    const struct membership member = fastclock_membership(reader);

    *reading = (struct reading){.membership = member, .ns = kernel_ns};
    hold->state = HOLD_RELEASED;
    hold->monotonic_ns = kernel_monotonic_ns;
    if (member.joined_at_ns != NOT_JOINED) {
        fastclock_hold(member.mapping->segment, kernel_monotonic_ns, hold);
        reading->fast = hold->state == HOLD_LIVE && hold->monotonic_ns >= member.joined_at_ns;
        hold->monotonic_ns = later_of(hold->monotonic_ns, member.joined_at_ns);
        reading->ns = on_clock(reading, clock, kernel_monotonic_ns, kernel_ns);
    } else if (member.mapping) {
        hold->ring_fingerprint = ring_fingerprint(member.mapping->segment);
    }

    set_fast_path(reader->view, reading);
    if (hold->state == HOLD_RELEASED && hold->monotonic_ns == kernel_monotonic_ns)
        shortcut_open(&reader->fine,
                      membership_fingerprint(member.mapping, member.joined_at_ns) +
                          hold->ring_fingerprint,
                      clock, kernel_ns);
}

int64_t fastclock_checked_ns(struct reader *reader, enum fastclock_clock clock)
{
    struct reading reading;

    fastclock_full_read(reader, clock, &reading);
    return reading.ns;
}
