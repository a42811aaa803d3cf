#include "convert.h"

#include "common/segment_check.h"
#include "fine.h"
#include "look.h"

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
    /* A dead daemon's history is still good, if its clocks are ours. */
    if (standing_of(reading.gate) == DETACHED ||
        (!follows_segment(reading.gate) &&
         fastclock_disagreeing_clock(segment_of(reader)) != FASTCLOCK_CLOCKS))
        return false;

    const struct fastclock_timeline *timeline = &segment_of(reader)->timeline;
    const uint32_t capacity = FASTCLOCK_LOAD(timeline->history_capacity);
    const struct fastclock_segment *archive =
        fastclock_archive(reader, segment_bytes(capacity), true);
    if (!archive || capacity == 0)
        return false;
    history->records = (const struct fastclock_record *)(archive + 1);
    history->index_mask = capacity - 1;
    history->epoch_shift = FASTCLOCK_LOAD(timeline->history_epoch_shift) & 63;
    return true;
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

static inline int64_t stretch_ns(const struct stretch *stretch, uint64_t cycles)
{
    return fastclock_add(stretch->base_ns, fastclock_scale(cycles, stretch->mult));
}

/* Converts from `i` on while whole fours lie in a stretch that begins with its epoch. Returns where
 * it stopped. The OR of four distances is no less than any of them, so one branch checks them all.
 */
static inline size_t convert_fours(const struct stretch *stretch, const uint64_t *counters,
                                   int64_t *ns, size_t i, size_t count)
{
    for (; i + 4 <= count; i += 4) {
        const uint64_t a = counters[i] - stretch->first, b = counters[i + 1] - stretch->first;
        const uint64_t c = counters[i + 2] - stretch->first, d = counters[i + 3] - stretch->first;
        if ((a | b | c | d) >= stretch->cycles)
            break;
        ns[i] = stretch_ns(stretch, a);
        ns[i + 1] = stretch_ns(stretch, b);
        ns[i + 2] = stretch_ns(stretch, c);
        ns[i + 3] = stretch_ns(stretch, d);
    }
    return i;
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
        const uint64_t counter = counters[i];

        if (!has_history || !find_stretch(&history, counter, &stretch)) {
            ns[i++] = FASTCLOCK_UNKNOWN_NS;
            unknown++;
            continue;
        }
        ns[i++] = stretch_ns(&stretch, counter - stretch.cycle_last);
        if (stretch.first == stretch.cycle_last)
            i = convert_fours(&stretch, counters, ns, i, count);
        for (; i < count && counters[i] - stretch.first < stretch.cycles; i++)
            ns[i] = stretch_ns(&stretch, counters[i] - stretch.cycle_last);
    }
    return count - unknown;
}
