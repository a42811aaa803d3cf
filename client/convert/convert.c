#include "convert.h"

#include "batch.h"
#include "vector.h"

static __attribute__((noinline)) size_t convert_batch(struct reader *reader,
                                                      enum fastclock_clock clock,
                                                      const uint64_t *counters, int64_t *ns,
                                                      size_t count)
{
    struct history history;
    size_t unknown = 0;
    size_t i = history_if_mapped(reader, &history)
                   ? fastclock_convert_regular(&history, clock, counters, ns, count)
                   : 0;
    /* A value has missed, perhaps because the segment has been replaced. */
    const bool has_history = i < count && fastclock_open_history(reader, &history);

    while (i < count) {
        struct fastclock_stretch stretch;
        if (has_history &&
            fastclock_find_stretch(&history, clock, counters[i], &stretch) == FOUND) {
            i += fastclock_convert_scalar(&stretch, counters + i, ns + i, count - i);
        } else {
            ns[i++] = FASTCLOCK_UNKNOWN_NS;
            unknown++;
        }
        if (has_history)
            i += fastclock_convert_regular(&history, clock, counters + i, ns + i, count - i);
    }
    return count - unknown;
}

size_t fastclock_reader_convert(struct reader *reader, enum fastclock_clock clock,
                                const uint64_t *counters, int64_t *ns, size_t count)
{
    struct fastclock_stretch stretch;
    struct history history;

    if (count != 1 || !history_if_mapped(reader, &history) ||
        !recorded_stretch(&history, clock, *counters, &stretch))
        return convert_batch(reader, clock, counters, ns, count);
    *ns = fastclock_stretch_ns(&stretch, *counters);
    return 1;
}

/* The daemon publishes a step's new offset first, and marks the records afterwards. So the rest of
 * a running epoch is safe to remember only if its line already has the published offset. */
static bool may_yet_be_stepped(const struct history *history, uint64_t counter,
                               const struct fastclock_stretch *realtime)
{
    const int64_t offset_ns =
        FASTCLOCK_LOAD(history->segment->timeline.offset_ns[FASTCLOCK_REALTIME]);
    struct fastclock_stretch monotonic;

    if (recorded_stretch(history, FASTCLOCK_MONOTONIC, counter, &monotonic) &&
        ns_minus(realtime->base_ns, monotonic.base_ns) == offset_ns)
        return false;
    return fastclock_system_counter() < realtime->first + realtime->cycles;
}

int64_t fastclock_reader_convert_one(struct reader *reader, struct fastclock_converter *converter,
                                     enum fastclock_clock clock, uint64_t counter)
{
    uint64_t upsets = fastclock_upsets(segment_of(reader));
    struct fastclock_stretch stretch;
    struct history history;

    if (!history_if_mapped(reader, &history) ||
        !recorded_stretch(&history, clock, counter, &stretch)) {
        if (!fastclock_open_history(reader, &history))
            return FASTCLOCK_UNKNOWN_NS;
        upsets = fastclock_upsets(segment_of(reader));
        const enum search_result result =
            fastclock_find_stretch(&history, clock, counter, &stretch);
        if (result != FOUND)
            return result == NOT_YET ? FASTCLOCK_PENDING_NS : FASTCLOCK_UNKNOWN_NS;
    }
    if (clock == FASTCLOCK_MONOTONIC || !may_yet_be_stepped(&history, counter, &stretch)) {
        converter->stretch[clock] = stretch;
        converter->upsets[clock] = upsets;
    }
    return fastclock_stretch_ns(&stretch, counter);
}
