/* Reading the segment's history: which line a past counter value lay on. */
#ifndef FASTCLOCK_CLIENT_CONVERT_HISTORY_H
#define FASTCLOCK_CLIENT_CONVERT_HISTORY_H

#include "client/core/history_map.h"
#include "client/core/state.h"
#include "common/segment_check.h"
#include "common/slot.h"

struct history {
    const struct fastclock_segment *segment; /* the whole file, so the records follow it */
    uint64_t index_mask;
    unsigned epoch_shift;
};

enum search_result {
    FOUND,
    NOT_YET,
    NEVER
};

static inline void history_in(const struct fastclock_segment *history_map, uint32_t capacity,
                              struct history *history)
{
    *history = (struct history){history_map, capacity - 1,
                                FASTCLOCK_LOAD(history_map->timeline.history_epoch_shift) & 63};
}

/* The history as it is already mapped, without reading the kernel's clock or opening the path. */
static inline bool history_if_mapped(const struct reader *reader, struct history *history)
{
    const int64_t slot_ns = FASTCLOCK_LOAD(segment_of(reader)->ring[0].base_ns[FASTCLOCK_REALTIME]);

    /* Records from before the lease are good too, so only its end is checked. */
    if (state_of(load_gate(reader)) != FOLLOWING ||
        ns_minus(slot_ns, FASTCLOCK_LOAD(reader->window->lease_ns)) >= FASTCLOCK_LEASE_NS)
        return false;
    const uint32_t capacity = FASTCLOCK_LOAD(segment_of(reader)->timeline.history_capacity);
    const struct fastclock_segment *history_map = mapped_history(reader, segment_bytes(capacity));
    if (!history_map || capacity == 0)
        return false;
    history_in(history_map, capacity, history);
    return true;
}

/* Finds and maps it if need be. False if this process has none that it can trust. */
bool fastclock_open_history(struct reader *reader, struct history *history);

static inline const struct fastclock_record *history_place(const struct history *history,
                                                           uint64_t counter)
{
    const struct fastclock_record *records = (const void *)(history->segment + 1);

    return &records[counter >> history->epoch_shift & history->index_mask];
}

/* By one record alone. `clock` is monotonic or realtime. */
static inline __attribute__((always_inline)) bool
stretch_in_record(const struct history *history, const struct fastclock_record *record,
                  enum fastclock_clock clock, uint64_t counter, struct fastclock_stretch *stretch)
{
    const uint64_t sequence = FASTCLOCK_LOAD(record->sequence);
    const uint64_t cycles = FASTCLOCK_LOAD(record->cycles);

    stretch->first = stretch->cycle_last = sequence - cycles;
    stretch->cycles = clock == FASTCLOCK_MONOTONIC ? cycles : FASTCLOCK_LOAD(record->step_from);
    stretch->mult = FASTCLOCK_LOAD(record->mult);
    stretch->base_ns = FASTCLOCK_LOAD(record->realtime_ns);
    if (clock == FASTCLOCK_MONOTONIC) {
        if (!fastclock_stretch_holds(stretch, counter) ||
            !tagged_monotonic_ns(&history->segment->past_offsets,
                                 FASTCLOCK_LOAD(record->monotonic_tag), stretch->base_ns,
                                 &stretch->base_ns))
            return false;
    } else if (FASTCLOCK_UNLIKELY(!fastclock_stretch_holds(stretch, counter))) {
        /* step_to guards the stepped base as the sequence guards the rest. */
        const uint64_t step_to = FASTCLOCK_LOAD(record->step_to);
        stretch->base_ns = FASTCLOCK_LOAD(record->stepped_realtime_ns);
        stretch->first += step_to;
        stretch->cycles = cycles - step_to;
        if (step_to > cycles || !fastclock_stretch_holds(stretch, counter) ||
            FASTCLOCK_LOAD(record->step_to) != step_to)
            return false;
    }
    return sequence != 0 && FASTCLOCK_STILL(record->sequence, sequence);
}

static inline __attribute__((always_inline)) bool
recorded_stretch(const struct history *history, enum fastclock_clock clock, uint64_t counter,
                 struct fastclock_stretch *stretch)
{
    return stretch_in_record(history, history_place(history, counter), clock, counter, stretch);
}

/* By the records, those from before a change of Epoch= too, or by a slot whose record is not
 * written yet. If neither holds the value, the result says whether a later try can succeed. */
enum search_result fastclock_find_stretch(const struct history *history, enum fastclock_clock clock,
                                          uint64_t counter, struct fastclock_stretch *stretch);

/* The counter value at which the newest slot ends, or 0. */
uint64_t fastclock_history_end(const struct history *history);

#endif
