#include "convert.h"

#include "history.h"
#include "vector.h"

#if defined(__x86_64__)
#include "vector_avx2.h"
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))
/* Shuffled values are converted this many at a time, between checks of whether they still are. */
#define SCATTERED_VALUES 64

typedef uint64_t __attribute__((may_alias)) word;

/* A regular record is one of the present length, with no step. The batch's inner loops take only
 * those.
 *
 * The epoch's edges are worked out from the counter value, not loaded from the record. Only the
 * final sum then has to wait for the record's cache line. */
static ALWAYS_INLINE bool regular_stretch(const struct history *history, enum fastclock_clock clock,
                                          uint64_t counter, struct fastclock_stretch *stretch)
{
    const struct fastclock_record *record = history_place(history, counter);
    const uint64_t cycles = UINT64_C(1) << history->epoch_shift;
    const uint64_t first = counter & -cycles;
    const word *lengths = (const word *)&record->cycles; /* and step_from, in one load */
    uint64_t end;

    /* An empty record would pass for the last epoch before the counter wraps. */
    if (FASTCLOCK_UNLIKELY(__builtin_add_overflow(first, cycles, &end)) ||
        FASTCLOCK_UNLIKELY(!FASTCLOCK_STILL(record->sequence, end)) ||
        FASTCLOCK_UNLIKELY(!FASTCLOCK_STILL(*lengths, cycles << 32 | cycles)))
        return false;
    *stretch = (struct fastclock_stretch){first, cycles, first, FASTCLOCK_LOAD(record->mult),
                                          FASTCLOCK_LOAD(record->realtime_ns)};
    if (clock == FASTCLOCK_MONOTONIC &&
        FASTCLOCK_UNLIKELY(!tagged_monotonic_ns(&history->segment->past_offsets,
                                                FASTCLOCK_LOAD(record->monotonic_tag),
                                                stretch->base_ns, &stretch->base_ns)))
        return false;
    return FASTCLOCK_LIKELY(FASTCLOCK_STILL(record->sequence, end));
}

static ALWAYS_INLINE size_t scattered_on(const struct history *shared, enum fastclock_clock clock,
                                         const uint64_t *counters, int64_t *ns, size_t count)
{
    const struct history history = *shared;
    struct fastclock_stretch stretch;
    size_t i = 0;

#pragma GCC unroll 4
    for (; i < count; i++) {
        const uint64_t counter = counters[i];
        if (!regular_stretch(&history, clock, counter, &stretch))
            break;
        ns[i] = fastclock_stretch_ns(&stretch, counter);
    }
    return i;
}

/* Apart from the vector loop, so that it has the registers to itself. */
static __attribute__((noinline)) size_t convert_scattered(const struct history *history,
                                                          enum fastclock_clock clock,
                                                          const uint64_t *counters, int64_t *ns,
                                                          size_t count)
{
    return clock == FASTCLOCK_REALTIME
               ? scattered_on(history, FASTCLOCK_REALTIME, counters, ns, count)
               : scattered_on(history, FASTCLOCK_MONOTONIC, counters, ns, count);
}

static ALWAYS_INLINE size_t convert_by(vector_function *vector, const struct history *shared,
                                       enum fastclock_clock clock, const uint64_t *counters,
                                       int64_t *ns, size_t count)
{
    const struct history history = *shared; /* a store to `ns` could otherwise change it */
    struct fastclock_stretch stretch;
    size_t i = 0;

    while (i < count) {
        if (i + 4 <= count && (counters[i] ^ counters[i + 3]) >> history.epoch_shift == 0) {
            if (!regular_stretch(&history, clock, counters[i], &stretch))
                break;
            i += vector(&stretch, counters + i, ns + i, count - i);
        } else {
            const size_t wanted = count - i < SCATTERED_VALUES ? count - i : SCATTERED_VALUES;
            const size_t done = convert_scattered(shared, clock, counters + i, ns + i, wanted);
            i += done;
            if (done < wanted)
                break;
        }
    }
    return i;
}

#if defined(__x86_64__)
static __attribute__((flatten)) AVX2 size_t regular_by_avx2(const struct history *history,
                                                            enum fastclock_clock clock,
                                                            const uint64_t *counters, int64_t *ns,
                                                            size_t count)
{
    return clock == FASTCLOCK_REALTIME
               ? convert_by(epoch_by_avx2, history, FASTCLOCK_REALTIME, counters, ns, count)
               : convert_by(epoch_by_avx2, history, FASTCLOCK_MONOTONIC, counters, ns, count);
}
#endif

/* Converts until a value has no regular record, and returns how many. */
static size_t convert_regular(const struct history *history, enum fastclock_clock clock,
                              const uint64_t *counters, int64_t *ns, size_t count)
{
    vector_function *vector = fastclock_vector_function();

    if (history->epoch_shift >= 32)
        return 0;
#if defined(__x86_64__)
    if (vector != fastclock_convert_scalar)
        return regular_by_avx2(history, clock, counters, ns, count);
#endif
    return clock == FASTCLOCK_REALTIME
               ? convert_by(vector, history, FASTCLOCK_REALTIME, counters, ns, count)
               : convert_by(vector, history, FASTCLOCK_MONOTONIC, counters, ns, count);
}

static __attribute__((noinline)) size_t convert_batch(struct reader *reader,
                                                      enum fastclock_clock clock,
                                                      const uint64_t *counters, int64_t *ns,
                                                      size_t count)
{
    struct history history;
    size_t unknown = 0;
    size_t i = history_if_mapped(reader, &history)
                   ? convert_regular(&history, clock, counters, ns, count)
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
            i += convert_regular(&history, clock, counters + i, ns + i, count - i);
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
