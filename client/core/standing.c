#include "standing.h"

#include "common/offsets.h"
#include "common/slot.h"

#define REPLACE(word, expected, value)                                                  \
    __atomic_compare_exchange_n(&(word), &(expected), (value), false, __ATOMIC_SEQ_CST, \
                                __ATOMIC_SEQ_CST)

/* Programs of release 0.1 read through the view, which is never open while the gate is closed. */
static void close_view(struct fastclock_view *view, uint64_t openings)
{
    if ((openings & GATE_RING) && FASTCLOCK_LOAD(view->ring))
        FASTCLOCK_STORE(view->ring, NULL);
    if ((openings & FASTCLOCK_GATE_TICK) && FASTCLOCK_LOAD(view->coarse))
        FASTCLOCK_STORE(view->coarse, NULL);
}

/* Replaces the bits in `mask` with `value`, while the standing is that of `gate`. */
static bool replace_bits(struct reader *reader, uint64_t gate, uint64_t mask, uint64_t value)
{
    uint64_t now = load_gate(reader);

    while (((now ^ gate) & ~GATE_OPENINGS) == 0)
        if ((now & mask) == value || REPLACE(reader->window->gate, now, (now & ~mask) | value))
            return true;
    return false;
}

static bool change(struct reader *reader, uint64_t gate, uint64_t mask, uint64_t value)
{
    const uint64_t changed = ((gate & ~mask & ~GATE_OPENINGS) | value) + GATE_ONE_CHANGE;

    if (!replace_bits(reader, gate, UINT64_MAX, changed))
        return false;
    close_view(reader->view, GATE_OPENINGS);
    return true;
}

bool fastclock_change_standing(struct reader *reader, uint64_t gate, enum standing standing)
{
    return change(reader, gate, GATE_STANDING, (uint64_t)standing << GATE_STANDING_SHIFT);
}

void fastclock_set_test_clock(struct reader *reader, bool on)
{
    while (!change(reader, load_gate(reader), GATE_TEST_CLOCK, on ? GATE_TEST_CLOCK : 0))
        continue;
}

void fastclock_set_opening(struct reader *reader, uint64_t gate, uint64_t opening, uint64_t value)
{
    replace_bits(reader, gate, opening, value);
    if (value == 0)
        close_view(reader->view, opening);
}

int64_t fastclock_last_tick_ns(const struct fastclock_segment *segment)
{
    const int64_t tick_ns = FASTCLOCK_LOAD(segment->coarse.time_ns[FASTCLOCK_MONOTONIC]);

    return tick_ns > 0 && tick_ns - system_clock_ns(CLOCK_MONOTONIC) <= FURTHEST_AHEAD_NS ? tick_ns
                                                                                          : 0;
}

/* No time that was told before the change under way is later than this. */
static int64_t latest_told_ns(const struct reader *reader, bool is_joining, enum grain grain)
{
    struct hold hold;

    if (!__atomic_load_n(&reader->told_time, __ATOMIC_SEQ_CST))
        return 0; /* so a new process is fast from its first read */
    if (is_joining)
        return system_clock_ns(grain == FINE ? CLOCK_MONOTONIC : CLOCK_MONOTONIC_COARSE);
    if (grain == COARSE)
        return fastclock_last_tick_ns(segment_of(reader));
    fastclock_hold(segment_of(reader), system_clock_ns(CLOCK_MONOTONIC), &hold);
    return hold.monotonic_ns;
}

/* Several threads may finish one change, and a slow one must not move a floor after the gate has
 * opened above it. So each floor shows whether its work is done: a join leaves it odd, and a leave
 * even. Joins and leaves take turns, so exactly one thread's exchange succeeds. */
static void raise_floor(struct reader *reader, uint64_t gate, enum grain grain)
{
    const bool is_joining = standing_of(gate) == JOINING;
    int64_t old_ns = FASTCLOCK_LOAD(reader->floor_ns[grain]);

    if ((old_ns & 1) == is_joining)
        return;
    int64_t floor_ns = later_of(old_ns, latest_told_ns(reader, is_joining, grain));
    floor_ns = ns_plus(floor_ns, (floor_ns & 1) != is_joining);
    if (still_stands(reader, gate))
        REPLACE(reader->floor_ns[grain], old_ns, floor_ns);
}

uint64_t fastclock_settled_gate(struct reader *reader)
{
    for (;;) {
        const uint64_t gate = load_gate(reader);
        const enum standing standing = standing_of(gate);

        if (standing != JOINING && standing != LEAVING)
            return gate;
        raise_floor(reader, gate, FINE);
        raise_floor(reader, gate, COARSE);
        fastclock_change_standing(reader, gate, standing == JOINING ? FOLLOWING : WATCHING);
    }
}

void fastclock_undo_join(struct reader *reader, bool keep_floors)
{
    for (enum grain grain = 0; grain < GRAINS; grain++)
        reader->floor_ns[grain] = keep_floors ? ns_plus(reader->floor_ns[grain], 1) & ~1 : 0;
    if (standing_of(load_gate(reader)) != DETACHED)
        fastclock_change_standing(reader, load_gate(reader), WATCHING);
}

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

/* Whether the daemon is telling, by slot or by tick, about the time that our kernel tells. */
static bool time_agrees(const struct fastclock_segment *segment)
{
    const int64_t before_ns = system_clock_ns(CLOCK_MONOTONIC);
    int64_t published_ns, tolerance_ns;
    struct hold hold;

    fastclock_hold(segment, before_ns, &hold);
    if (hold.state == HOLD_LIVE) {
        published_ns = hold.monotonic_ns;
        tolerance_ns = slot_length_ns(&hold.slot) / 2;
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
static void reconsider_after_fork(struct reader *reader, uint64_t gate)
{
    const enum fastclock_clock clock = fastclock_disagreeing_clock(segment_of(reader));

    if (clock != FASTCLOCK_REALTIME)
        fastclock_change_standing(reader, gate, clock == FASTCLOCK_BOOTTIME ? LEAVING : FOLLOWING);
}

void fastclock_reconsider(struct reader *reader)
{
    const uint64_t gate = fastclock_settled_gate(reader);

    if (standing_of(gate) == FORKED)
        reconsider_after_fork(reader, gate);
    else if (standing_of(gate) == WATCHING && time_agrees(segment_of(reader)) &&
             fastclock_disagreeing_clock(segment_of(reader)) == FASTCLOCK_CLOCKS)
        fastclock_change_standing(reader, gate, JOINING);
}
