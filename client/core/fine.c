#include "fine.h"

#include "common/slot.h"
#include "look.h"
#include "test_clock.h"

/* Carries a held monotonic time over to `clock`, whose kernel time was read after monotonic's. */
static int64_t on_clock(const struct fastclock_segment *segment, const struct hold *hold,
                        enum fastclock_clock clock, int64_t kernel_monotonic_ns, int64_t kernel_ns)
{
    if (clock == FASTCLOCK_MONOTONIC)
        return hold->monotonic_ns;
    if (hold->state == HOLD_LIVE || hold->state == HOLD_BEFORE_SLOT)
        return ns_plus(hold->monotonic_ns, slot_offset_ns(&hold->slot, clock));
    if (hold->monotonic_ns == kernel_monotonic_ns)
        return kernel_ns;

    /* The daemon may have missed a step. After one back, its offset no longer applies; after one
     * forward, the kernel's time is the later of the two. */
    const int64_t offset_ns = FASTCLOCK_LOAD(segment->timeline.offset_ns[clock]);
    if (ns_minus(ns_plus(kernel_monotonic_ns, offset_ns), kernel_ns) > OFFSET_SLACK_NS)
        return kernel_ns;
    return later_of(kernel_ns, ns_plus(hold->monotonic_ns, offset_ns));
}

/* The time under one standing. Returns the kernel's own, for `clock`. */
static int64_t tell_time(const struct reader *reader, uint64_t gate, enum fastclock_clock clock,
                         struct reading *reading)
{
    const struct fastclock_segment *segment = segment_of(reader);
    const int64_t floor_ns = FASTCLOCK_LOAD(reader->floor_ns[FINE]);
    const int64_t kernel_monotonic_ns = system_clock_ns(CLOCK_MONOTONIC);
    const int64_t kernel_ns = clock == FASTCLOCK_MONOTONIC
                                  ? kernel_monotonic_ns
                                  : system_clock_ns(kernel_clock_id(clock));
    struct hold *hold = &reading->hold;

    *reading = (struct reading){.gate = gate, .hold = {HOLD_RELEASED, kernel_monotonic_ns}};
    if (follows_segment(gate)) {
        fastclock_hold(segment, kernel_monotonic_ns, hold);
        reading->steady_mult = FASTCLOCK_LOAD(segment->report.steady_mult);
    }
    reading->fast = may_open(gate) && hold->state == HOLD_LIVE && hold->monotonic_ns >= floor_ns;
    /* A floor of 0 is none: a faked clock may be below it. */
    if (floor_ns != 0)
        hold->monotonic_ns = later_of(hold->monotonic_ns, floor_ns);
    reading->is_kernels = hold->state == HOLD_RELEASED && hold->monotonic_ns == kernel_monotonic_ns;
    reading->ns = on_clock(segment, hold, clock, kernel_monotonic_ns, kernel_ns);
    return kernel_ns;
}

static void read_and_set_gate(struct reader *reader, enum fastclock_clock clock,
                              struct reading *reading)
{
    uint64_t gate, sum;
    int64_t kernel_ns;

    if (!FASTCLOCK_LOAD(reader->told_time))
        __atomic_store_n(&reader->told_time, true, __ATOMIC_SEQ_CST);
    do {
        sum = state_sum(reader->window, FINE);
        gate = fastclock_settled_gate(reader);
        kernel_ns = tell_time(reader, gate, clock, reading);
    } while (!still_stands(reader, gate));

    /* Closed, the inline read does not even read the counter, and cannot take an old slot for a new
     * one when a counter that was reset comes round to it again. */
    fastclock_set_opening(reader, gate, GATE_RING,
                          reading->fast ? slot_cycles(&reading->hold.slot) : 0);
    if (reading->is_kernels && !(gate & (GATE_RING | GATE_TEST_CLOCK)))
        cache_verdict(reader, sum, FINE, clock, kernel_ns);
}

void fastclock_full_read(struct reader *reader, enum fastclock_clock clock, struct reading *reading)
{
    /* An open gate may only mean that the process has long been idle, so a miss goes on to look. */
    if (load_gate(reader) & GATE_RING) {
        read_and_set_gate(reader, clock, reading);
        if (reading->fast)
            return;
    }
    fastclock_look_if_due(reader);
    fastclock_reconsider(reader);
    read_and_set_gate(reader, clock, reading);
}

int64_t fastclock_checked_ns(struct reader *reader, enum fastclock_clock clock)
{
    struct reading reading;

    if (!test_clock_ns(reader, clock, &reading.ns))
        fastclock_full_read(reader, clock, &reading);
    return reading.ns;
}
