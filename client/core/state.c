#include "state.h"

#include "common/offsets.h"
#include "common/slot.h"

/* Replaces the bits in `mask` with `value`, while the state is that of `gate`. */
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

    return replace_bits(reader, gate, UINT64_MAX, changed);
}

SELDOM_RUN bool fastclock_change_state(struct reader *reader, uint64_t gate,
                                       enum reader_state state)
{
    return change(reader, gate, GATE_STATE, (uint64_t)state << GATE_STATE_SHIFT);
}

void fastclock_set_test_clock(struct reader *reader, bool on)
{
    while (!change(reader, load_gate(reader), GATE_TEST_CLOCK, on ? GATE_TEST_CLOCK : 0))
        continue;
}

void fastclock_set_opening(struct reader *reader, uint64_t gate, uint64_t opening, uint64_t value)
{
    replace_bits(reader, gate, opening, value);
}

int64_t fastclock_last_tick_ns(const struct fastclock_segment *segment)
{
    const int64_t tick_ns = FASTCLOCK_LOAD(segment->coarse.time_ns[FASTCLOCK_MONOTONIC]);

    return tick_ns > 0 && tick_ns - system_clock_ns(CLOCK_MONOTONIC) <= FURTHEST_AHEAD_NS ? tick_ns
                                                                                          : 0;
}

/* No time that was returned before the change under way is later than this. */
static int64_t latest_returned_ns(const struct reader *reader, bool is_joining,
                                  enum resolution resolution)
{
    const struct fastclock_segment *segment = segment_of(reader);
    struct clamp clamp;

    if (!__atomic_load_n(&reader->has_returned_time, __ATOMIC_SEQ_CST))
        return 0; /* so a new process is fast from its first read */
    if (is_joining)
        return system_clock_ns(resolution == FINE ? CLOCK_MONOTONIC : CLOCK_MONOTONIC_COARSE);
    fastclock_clamp(segment, system_clock_ns(CLOCK_MONOTONIC), &clamp);
    const int64_t lease_end_ns = __atomic_load_n(&reader->lease_end_ns, __ATOMIC_SEQ_CST);

    /* An overwritten segment no longer says what it gave. But our clocks have not changed, and that
     * was close to the kernel's time, whereas the lease's end can be half a second ahead of it. */
    if (!shows_joined_boot(reader) && is_overwritten(segment))
        return earlier_of(
            lease_end_ns,
            ns_plus(clamp.monotonic_ns, resolution == FINE ? OFFSET_SLACK_NS : TICK_LEAD_NS));
    if (!shows_joined_boot(reader))
        return lease_end_ns;
    if (fastclock_clocks_agree(segment))
        return resolution == FINE ? clamp.monotonic_ns : fastclock_last_tick_ns(segment);
    /* Our clocks have parted from the segment's, whose time may be far beyond any that we read. */
    if (resolution == COARSE)
        return earlier_of(FASTCLOCK_LOAD(segment->coarse.time_ns[FASTCLOCK_MONOTONIC]),
                          lease_end_ns);
    return clamp.state == CLAMP_DAMAGED ? lease_end_ns
                                        : earlier_of(clamp.monotonic_ns, lease_end_ns);
}

/* Several threads may finish one change, and a slow one must not move a floor after the gate has
 * opened above it. So a floor's lowest bit says which kind of change raised it last. Joins and
 * leaves take turns, so for each change exactly one thread's exchange succeeds. */
static bool was_raised_by_join(int64_t floor_ns)
{
    return floor_ns & 1;
}

/* Rounds up, by at most a nanosecond. */
static int64_t marked_as_raised_by(int64_t floor_ns, bool is_join)
{
    return ns_plus(floor_ns, was_raised_by_join(floor_ns) != is_join);
}

static SELDOM_RUN void raise_floor(struct reader *reader, uint64_t gate, enum resolution resolution)
{
    const bool is_joining = state_of(gate) == JOINING;
    int64_t old_ns = FASTCLOCK_LOAD(reader->floor_ns[resolution]);

    if (was_raised_by_join(old_ns) == is_joining)
        return;
    const int64_t floor_ns = marked_as_raised_by(
        later_of(old_ns, latest_returned_ns(reader, is_joining, resolution)), is_joining);
    if (state_is_unchanged(reader, gate))
        REPLACE(reader->floor_ns[resolution], old_ns, floor_ns);
}

uint64_t fastclock_settled_gate(struct reader *reader)
{
    for (;;) {
        const uint64_t gate = load_gate(reader);
        const enum reader_state state = state_of(gate);

        if (state != JOINING && state != LEAVING)
            return gate;
        raise_floor(reader, gate, FINE);
        raise_floor(reader, gate, COARSE);
        fastclock_change_state(reader, gate, state == JOINING ? FOLLOWING : WATCHING);
    }
}

/* A floor is over a second ahead of the kernel only if this process was given other clocks. To
 * stand still for that long would be worse than to follow them, so such a floor is dropped. */
int64_t fastclock_floor_ns(struct reader *reader, enum resolution resolution, int64_t kernel_ns)
{
    int64_t floor_ns = FASTCLOCK_LOAD(reader->floor_ns[resolution]);

    if (floor_ns == 0 || !is_too_far_ahead(floor_ns, kernel_ns))
        return floor_ns;
    REPLACE(reader->floor_ns[resolution], floor_ns, (int64_t)was_raised_by_join(floor_ns));
    return 0;
}
