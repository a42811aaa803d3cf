#include "join.h"

#include "common/offsets.h"
#include "common/slot.h"

/* The clocks' distances from each other differ under another boot, in a time namespace and under a
 * faked clock, by however little. */
enum fastclock_clock fastclock_disagreeing_clock(const struct fastclock_segment *segment)
{
    const int64_t *offset_ns = segment->timeline.offset_ns;
    int64_t realtime_offset_ns;

    if (!exact_realtime_offset(system_clock_ns, &realtime_offset_ns) ||
        realtime_offset_ns != FASTCLOCK_LOAD(offset_ns[FASTCLOCK_REALTIME]))
        return FASTCLOCK_REALTIME;

    int64_t before_ns = system_clock_ns(CLOCK_MONOTONIC);
    for (enum fastclock_clock clock = FASTCLOCK_REALTIME; clock < FASTCLOCK_CLOCKS; clock++) {
        const int64_t implied_ns =
            ns_minus(system_clock_ns(kernel_clock_id(clock)), FASTCLOCK_LOAD(offset_ns[clock]));
        const int64_t after_ns = system_clock_ns(CLOCK_MONOTONIC);
        if (ns_minus(before_ns, implied_ns) > OFFSET_SLACK_NS ||
            ns_minus(implied_ns, after_ns) > OFFSET_SLACK_NS)
            return clock;
        before_ns = after_ns;
    }
    return FASTCLOCK_CLOCKS;
}

/* Whether the daemon publishes, by slot or by tick, roughly the time that our kernel gives. */
static bool time_agrees(const struct fastclock_segment *segment)
{
    const int64_t before_ns = system_clock_ns(CLOCK_MONOTONIC);
    int64_t published_ns, tolerance_ns;
    struct clamp clamp;

    fastclock_clamp(segment, before_ns, &clamp);
    if (clamp.state == CLAMP_LIVE) {
        published_ns = clamp.monotonic_ns;
        tolerance_ns = slot_length_ns(&clamp.slot) / 2;
    } else if (FASTCLOCK_LOAD(segment->coarse.owner) & FASTCLOCK_OWNER_ALIVE) {
        published_ns = FASTCLOCK_LOAD(segment->coarse.time_ns[FASTCLOCK_MONOTONIC]);
        tolerance_ns = FASTCLOCK_LOAD(segment->coarse.interval_ns);
    } else {
        return false;
    }
    return ns_minus(before_ns, published_ns) <= tolerance_ns &&
           ns_minus(published_ns, system_clock_ns(CLOCK_MONOTONIC)) <= tolerance_ns;
}

/* fork.c has seen that the child's monotonic is its parent's, which leaves boottime for a time
 * namespace to have moved. A step or a resume that the daemon has yet to publish moves realtime, so
 * while that disagrees the question stays open. No namespace moves TAI. */
static void rejoin_after_fork(struct reader *reader, uint64_t gate)
{
    const enum fastclock_clock clock = fastclock_disagreeing_clock(segment_of(reader));

    if (clock != FASTCLOCK_REALTIME)
        fastclock_change_state(reader, gate, clock == FASTCLOCK_BOOTTIME ? LEAVING : FOLLOWING);
}

void fastclock_try_join(struct reader *reader)
{
    const uint64_t gate = fastclock_settled_gate(reader);

    if (state_of(gate) == FORKED)
        rejoin_after_fork(reader, gate);
    else if (state_of(gate) == WATCHING && time_agrees(segment_of(reader)) &&
             fastclock_disagreeing_clock(segment_of(reader)) == FASTCLOCK_CLOCKS)
        fastclock_change_state(reader, gate, JOINING);
}
