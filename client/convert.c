/* Counter values recorded earlier, to realtime, through the segment's history. */
#include "reader.h"

struct history {
    const struct fastclock_record *records;
    uint64_t index_mask;
    unsigned epoch_shift;
};

/* A run of counter values that share one line. */
struct stretch {
    uint64_t first;
    uint64_t cycles;
    uint64_t cycle_last;
    uint64_t mult;
    int64_t base_ns;
};

static bool open_history(struct reader *reader, struct history *history)
{
    struct reading reading;

    fastclock_full_read(reader, FASTCLOCK_MONOTONIC, &reading);
    const struct mapping *mapping = reading.membership.mapping;
    /* A dead daemon's history is still good, if its clocks are ours. */
    if (!mapping || (reading.membership.joined_at_ns == NOT_JOINED &&
                     !fastclock_offsets_agree(mapping->segment)))
        return false;

    const uint32_t capacity = FASTCLOCK_LOAD(mapping->segment->timeline.history_capacity);
    if (segment_bytes(capacity) > mapping->bytes && !FASTCLOCK_LOAD(reader->never_look)) {
        fastclock_look(reader);
        mapping = FASTCLOCK_LOAD(reader->mapping);
    }
    history->records = (const struct fastclock_record *)(mapping->segment + 1);
    history->index_mask = capacity - 1;
    history->epoch_shift = FASTCLOCK_LOAD(mapping->segment->timeline.history_epoch_shift) & 63;
    return capacity != 0 && segment_bytes(capacity) <= mapping->bytes;
}

static inline bool find_stretch(const struct history *history, uint64_t counter,
                                struct stretch *stretch)
{
    const struct fastclock_record *record =
        &history->records[counter >> history->epoch_shift & history->index_mask];
    const uint64_t sequence = FASTCLOCK_LOAD(record->sequence);
    const uint64_t cycles = FASTCLOCK_LOAD(record->cycles);

    stretch->cycle_last = sequence - cycles;
    stretch->mult = FASTCLOCK_LOAD(record->mult);
    stretch->first = stretch->cycle_last;
    stretch->cycles = FASTCLOCK_LOAD(record->step_from);
    stretch->base_ns = FASTCLOCK_LOAD(record->realtime_ns);
    if (FASTCLOCK_UNLIKELY(counter - stretch->first >= stretch->cycles)) {
        /* step_to guards the stepped base as the sequence guards the rest. */
        const uint64_t step_to = FASTCLOCK_LOAD(record->step_to);
        stretch->base_ns = FASTCLOCK_LOAD(record->stepped_realtime_ns);
        stretch->first += step_to;
        stretch->cycles = cycles - step_to;
        if (step_to > cycles || counter - stretch->first >= stretch->cycles ||
            FASTCLOCK_LOAD(record->step_to) != step_to)
            return false;
    }
    return sequence != 0 && FASTCLOCK_LOAD(record->sequence) == sequence;
}

size_t fastclock_reader_convert(struct reader *reader, const uint64_t *counters, int64_t *ns,
                                size_t count)
{
    struct history history;
    size_t unknown = 0;
    size_t i = 0;
    const bool has_history = count > 0 && open_history(reader, &history);

    while (i < count) {
        struct stretch stretch;
        uint64_t counter = counters[i];

        if (!has_history || !find_stretch(&history, counter, &stretch)) {
            ns[i++] = FASTCLOCK_UNKNOWN_NS;
            unknown++;
            continue;
        }
        do {
            ns[i++] = fastclock_add(stretch.base_ns,
                                    fastclock_scale(counter - stretch.cycle_last, stretch.mult));
        } while (i < count && (counter = counters[i]) - stretch.first < stretch.cycles);
    }
    return count - unknown;
}
