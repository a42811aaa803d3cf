#include "join.h"

#include "common/slot.h"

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

void fastclock_try_join(struct reader *reader)
{
    const struct fastclock_segment *segment = segment_of(reader);
    const uint64_t gate = fastclock_settled_gate(reader), boot = boot_of(segment);

    if (state_of(gate) == WATCHING && time_agrees(segment) && fastclock_clocks_agree(segment)) {
        FASTCLOCK_STORE(reader->joined_boot, boot);
        fastclock_change_state(reader, gate, JOINING);
    }
}
