#include "publisher.h"

#include "commit.h"
#include "common/slot.h"
#include "history.h"
#include "host/host.h"

/* The kernel's rate stays within this share of any rate that it had before. */
#define WIDEST_RATE_CHANGE 0.25

/* Until the daemon has claimed the coarse line, readers take the kernel's coarse clock, which may
 * move at any moment. So the first tick is set TICK_LEAD_NS ahead, and the claim must land before
 * the clock gets there. That deadline is on the counter, whose rate two reads this far apart give
 * well enough. */
#define CLAIM_MEASURE_NS (TICK_LEAD_NS / 2)

static size_t slot_index(uint64_t begin, uint64_t cycles)
{
    return (begin & cycles) != 0;
}

static size_t newest_index(const struct fastclock_segment *segment)
{
    return segment->ring[1].sequence > segment->ring[0].sequence;
}

bool publisher_newest(const struct fastclock_segment *segment, struct fastclock_slot *newest)
{
    return slot_copy(&segment->ring[newest_index(segment)], newest);
}

uint64_t publisher_free_at(const struct fastclock_segment *segment, uint64_t begin, uint64_t cycles)
{
    return segment->ring[slot_index(begin, cycles)].sequence;
}

/* The floor first: pairs with fastclock_clamp, which loads it after the slots. */
static void retire(struct fastclock_segment *segment, struct fastclock_slot *slot)
{
    struct fastclock_slot old;

    if (slot_copy(slot, &old) && slot_end_ns(&old) > segment->timeline.floor_ns)
        FASTCLOCK_STORE(segment->timeline.floor_ns, slot_end_ns(&old));
    FASTCLOCK_STORE(slot->sequence, 0);
}

bool publisher_publish(struct fastclock_segment *segment, uint32_t history_capacity,
                       const struct line *line, uint64_t deadline)
{
    struct fastclock_slot *slot = &segment->ring[slot_index(line->begin, line->cycles)];
    struct fastclock_slot previous, published;
    const bool has_previous = publisher_newest(segment, &previous);

    retire(segment, slot);
    FASTCLOCK_STORE(slot->cycle_last, line->begin);
    FASTCLOCK_STORE(slot->mult, line->mult);
    for (int clock = 0; clock < FASTCLOCK_CLOCKS; clock++)
        FASTCLOCK_STORE(slot->base_ns[clock],
                        ns_plus(line->base_ns, segment->timeline.offset_ns[clock]));
    FASTCLOCK_STORE(slot->error_ns, line->error_ns);
    FASTCLOCK_STORE(slot->shift, FASTCLOCK_SHIFT);
    if (!commit_before(&slot->sequence, line->begin + line->cycles, deadline))
        return false;

    if (!slot_copy(slot, &published))
        return false;
    /* The slot's own record last: until then, readers take a missing one to be on its way. */
    if (has_previous)
        history_bridge(segment, history_capacity, &previous, &published);
    history_record(segment, history_capacity, &published);
    return true;
}

static void step_slot(struct fastclock_segment *segment, uint32_t history_capacity,
                      struct fastclock_slot *shared, const int64_t offset_ns[FASTCLOCK_CLOCKS])
{
    struct fastclock_slot slot;

    if (!slot_copy(shared, &slot) || host_counter() >= slot_end(&slot))
        return;

    const bool realtime_moves =
        slot_offset_ns(&slot, FASTCLOCK_REALTIME) != offset_ns[FASTCLOCK_REALTIME];
    if (realtime_moves)
        history_begin_step(segment, history_capacity, &slot, host_counter());
    /* One store a clock, with no change of sequence: a reader gets the old base or the new. */
    for (int clock = FASTCLOCK_REALTIME; clock < FASTCLOCK_CLOCKS; clock++) {
        slot.base_ns[clock] = ns_plus(slot.base_ns[FASTCLOCK_MONOTONIC], offset_ns[clock]);
        FASTCLOCK_STORE(shared->base_ns[clock], slot.base_ns[clock]);
    }
    if (realtime_moves) {
        __atomic_thread_fence(__ATOMIC_SEQ_CST); /* readers have the base by the counter's read */
        history_end_step(segment, history_capacity, &slot, host_counter());
    }
}

/* Latest times first, so that a reader who has seen the step never meets a slot without it. */
void publisher_set_offsets(struct fastclock_segment *segment, uint32_t history_capacity,
                           const int64_t offset_ns[FASTCLOCK_CLOCKS])
{
    const size_t newest = newest_index(segment);

    /* Realtime's after boottime's. A client that finds the first right and the second wrong
     * takes that for a time namespace, and not for a resume that is half published. */
    for (int clock = FASTCLOCK_CLOCKS - 1; clock >= 0; clock--)
        FASTCLOCK_STORE(segment->timeline.offset_ns[clock], offset_ns[clock]);
    for (size_t age = 0; age < FASTCLOCK_RING_SLOTS; age++)
        step_slot(segment, history_capacity, &segment->ring[newest ^ age], offset_ns);
}

static bool is_damaged(const struct fastclock_slot *shared, int64_t now_ns)
{
    struct fastclock_slot slot;

    return shared->sequence != 0 &&
           (!slot_copy(shared, &slot) || slot_end_ns(&slot) - now_ns > FURTHEST_AHEAD_NS);
}

static bool is_stale(const struct fastclock_slot *slot, const struct sample *now)
{
    if (now->counter < slot->sequence)
        return slot_is_stale(slot, now->counter, now->ns);

    /* The slot has ended. But it may be stale all the same: a counter that was reset can climb past
     * it again, much later than the slot's own time. */
    const double counted_ns =
        (double)(now->counter - slot->sequence) * (double)slot->mult / MULT_ONE;
    const double passed_ns = (double)(now->ns - slot_end_ns(slot) - slot_length_ns(slot));
    return counted_ns < (1 - WIDEST_RATE_CHANGE) * (1 - WIDEST_RATE_CHANGE) * passed_ns;
}

bool publisher_ring_is_stale(const struct fastclock_segment *segment, const struct sample *now)
{
    struct fastclock_slot newest;

    return is_damaged(&segment->ring[0], now->ns) || is_damaged(&segment->ring[1], now->ns) ||
           segment->timeline.floor_ns > now->ns + FURTHEST_AHEAD_NS ||
           (publisher_newest(segment, &newest) && is_stale(&newest, now));
}

/* The newest slot goes first. Otherwise readers could be clamped to a floor beyond that slot's
 * start while it still stood, and then take an earlier time from it. */
void publisher_withdraw(struct fastclock_segment *segment, uint32_t history_capacity,
                        int64_t now_ns)
{
    const size_t newest = newest_index(segment);

    if (segment->timeline.floor_ns > now_ns + FURTHEST_AHEAD_NS)
        FASTCLOCK_STORE(segment->timeline.floor_ns, now_ns);
    for (size_t age = 0; age < FASTCLOCK_RING_SLOTS; age++) {
        struct fastclock_slot *slot = &segment->ring[newest ^ age];
        if (is_damaged(slot, now_ns))
            FASTCLOCK_STORE(slot->sequence, 0);
        else
            retire(segment, slot);
    }
    history_clear(segment, history_capacity);
}

void publisher_inherit(struct fastclock_segment *fresh, const struct fastclock_segment *old)
{
    fresh->timeline = old->timeline;
    fresh->past_offsets = old->past_offsets;
    memcpy(fresh->daemon_memory, old->daemon_memory, sizeof fresh->daemon_memory);
    memcpy(fresh->ring, old->ring, sizeof fresh->ring);
    memcpy(fresh + 1, old + 1, old->timeline.history_capacity * sizeof(struct fastclock_record));
}

static void store_coarse_time(struct fastclock_segment *segment, int64_t monotonic_ns)
{
    struct fastclock_coarse_line *line = &segment->coarse;
    const int64_t last_ns = line->time_ns[FASTCLOCK_MONOTONIC];

    if (last_ns > monotonic_ns && last_ns - monotonic_ns < FURTHEST_AHEAD_NS)
        monotonic_ns = last_ns;
    /* Monotonic first: a reader that finds the owner dead takes both clocks from it. */
    FASTCLOCK_STORE(line->time_ns[FASTCLOCK_MONOTONIC], monotonic_ns);
    FASTCLOCK_STORE(line->time_ns[FASTCLOCK_REALTIME],
                    ns_plus(monotonic_ns, segment->timeline.offset_ns[FASTCLOCK_REALTIME]));
}

/* Never more cycles than the counter makes in `ns`. */
static uint64_t cycles_within(int64_t ns)
{
    const int64_t start_ns = host_clock_ns(CLOCK_MONOTONIC);
    const uint64_t start = host_counter();
    uint64_t cycles;
    int64_t passed_ns;

    do {
        cycles = host_counter() - start;
        passed_ns = host_clock_ns(CLOCK_MONOTONIC) - start_ns;
    } while (passed_ns < ns);
    return (uint64_t)((double)cycles * (double)ns / (double)passed_ns);
}

void publisher_tick(struct fastclock_segment *segment, int64_t interval_ns, uint32_t thread_id)
{
    struct fastclock_coarse_line *line = &segment->coarse;

    if (line->interval_ns != interval_ns)
        FASTCLOCK_STORE(line->interval_ns, interval_ns);
    if (line->owner == thread_id) {
        store_coarse_time(segment, host_clock_ns(CLOCK_MONOTONIC));
        return;
    }

    const uint64_t lead_cycles = cycles_within(CLAIM_MEASURE_NS);
    const uint64_t deadline = host_counter() + lead_cycles;
    store_coarse_time(segment, host_clock_ns(CLOCK_MONOTONIC) + TICK_LEAD_NS);
    commit_before(&line->owner, thread_id, deadline);
}

void publisher_stop_ticking(struct fastclock_segment *segment)
{
    FASTCLOCK_STORE(segment->coarse.owner, 0);
    FASTCLOCK_STORE(segment->coarse.interval_ns, 0);
}
