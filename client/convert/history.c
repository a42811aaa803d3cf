#include "history.h"

#include "client/core/fine.h"
#include "common/slot.h"

/* The longest Epoch= is 50 times the shortest. */
#define MOST_CHANGE_OF_SHIFT 6

bool fastclock_open_history(struct reader *reader, struct history *history)
{
    struct reading reading;

    fastclock_full_read(reader, FASTCLOCK_MONOTONIC, &reading);
    /* A dead daemon's history is still good, if its clocks are ours. */
    if (state_of(reading.gate) == DETACHED ||
        (!follows_segment(reading.gate) &&
         fastclock_disagreeing_clock(segment_of(reader)) != FASTCLOCK_CLOCKS))
        return false;

    const uint32_t capacity = FASTCLOCK_LOAD(segment_of(reader)->timeline.history_capacity);
    const struct fastclock_segment *history_map =
        fastclock_map_history(reader, segment_bytes(capacity));
    if (!history_map || capacity == 0)
        return false;
    history_in(history_map, capacity, history);
    return true;
}

static bool newest_slot(const struct history *history, struct fastclock_slot *newest)
{
    struct fastclock_slot other;

    if (!slot_copy(&history->segment->ring[0], newest))
        return slot_copy(&history->segment->ring[1], newest);
    if (slot_copy(&history->segment->ring[1], &other) && slot_end(&other) > slot_end(newest))
        *newest = other;
    return true;
}

uint64_t fastclock_history_end(const struct history *history)
{
    struct fastclock_slot newest;

    return newest_slot(history, &newest) ? slot_end(&newest) : 0;
}

/* The daemon has marked where a step begins in this epoch, and has yet to mark where it ends. */
static bool is_mid_step(const struct fastclock_record *record, uint64_t counter, uint64_t now)
{
    const uint64_t end = FASTCLOCK_LOAD(record->sequence), cycles = FASTCLOCK_LOAD(record->cycles);

    return end - 1 - counter < cycles && FASTCLOCK_LOAD(record->step_from) < cycles &&
           FASTCLOCK_LOAD(record->step_to) == cycles && now < end + cycles;
}

static bool is_near(uint64_t a, uint64_t b, uint64_t cycles)
{
    return (a > b ? a - b : b - a) < cycles;
}

/* Where the newest slot that has its record ends, or 0. The daemon records a slot last, after it
 * has bridged the gap before it, so no earlier record is still to come. */
static uint64_t recorded_end(const struct history *history)
{
    struct fastclock_slot slot;
    uint64_t end = 0;

    for (int i = 0; i < FASTCLOCK_RING_SLOTS; i++)
        if (slot_copy(&history->segment->ring[i], &slot) && slot_end(&slot) > end &&
            FASTCLOCK_LOAD(history_place(history, slot_begin(&slot))->sequence) == slot_end(&slot))
            end = slot_end(&slot);
    return end;
}

/* A record from before a change of Epoch= lies where that length of epoch put it; or, if the daemon
 * has needed that place, half the history further on. */
static bool stretch_of_earlier_epoch(const struct history *history, enum fastclock_clock clock,
                                     uint64_t counter, struct fastclock_stretch *stretch)
{
    struct history earlier = *history;

    for (unsigned i = 0; i <= 2 * MOST_CHANGE_OF_SHIFT; i++) {
        earlier.epoch_shift = (history->epoch_shift + i - MOST_CHANGE_OF_SHIFT) & 63;

        const uint64_t half = (history->index_mask + 1) / 2 << earlier.epoch_shift;
        if (recorded_stretch(&earlier, clock, counter, stretch) ||
            stretch_in_record(history, history_place(&earlier, counter + half), clock, counter,
                              stretch))
            return true;
    }
    return false;
}

/* The state of the daemon's work is loaded before the value's record. So a record that is missing
 * after that work was seen to be finished will not come. */
enum search_result fastclock_find_stretch(const struct history *history, enum fastclock_clock clock,
                                          uint64_t counter, struct fastclock_stretch *stretch)
{
    struct fastclock_slot newest;
    const uint64_t now = fastclock_system_counter();
    const bool has_slot = newest_slot(history, &newest);
    const uint64_t settled_end = recorded_end(history);
    const bool is_stepping = is_mid_step(history_place(history, counter), counter, now);

    if (recorded_stretch(history, clock, counter, stretch) ||
        stretch_of_earlier_epoch(history, clock, counter, stretch))
        return FOUND;
    if (!has_slot)
        return NEVER;
    *stretch = (struct fastclock_stretch){slot_begin(&newest), slot_cycles(&newest),
                                          slot_begin(&newest), newest.mult, newest.base_ns[clock]};
    if (counter >= settled_end && fastclock_stretch_holds(stretch, counter))
        return FOUND;

    /* No gap longer than the history is ever bridged. */
    const uint64_t span = (history->index_mask + 1) * slot_cycles(&newest);
    const bool may_come = is_stepping || counter >= settled_end;
    return may_come && is_near(counter, slot_end(&newest), span) &&
                   is_near(now, slot_end(&newest), span)
               ? NOT_YET
               : NEVER;
}
