/* Durations of work that waits for memory. A read that does not wait for it would give about 10 ns,
 * and charge the rest to whatever is timed next. */
#include "process.h"

/* Far more than a CPU's caches hold. */
#define NODES (UINT32_C(1) << 24)
#define TRIALS 2001

static uint64_t *nodes, place;
static struct fastclock_snapshot snapshot;
static struct fastclock_span span;

/* Each load's address depends on the load before. */
static inline void follow_nodes(int count)
{
    uint64_t next = place;

    for (int i = 0; i < count; i++)
        next = (next * 1664525 + ((volatile uint64_t *)nodes)[next]) % NODES;
    place = next;
}

#define TIMER(name, start, end)           \
    static int64_t name(int count)        \
    {                                     \
        const int64_t start_ns = (start); \
        follow_nodes(count);              \
        return (end)-start_ns;            \
    }

TIMER(by_kernel, kernel_ns(CLOCK_MONOTONIC), kernel_ns(CLOCK_MONOTONIC))
TIMER(by_monotonic, fastclock_monotonic_ns(), fastclock_monotonic_ns())
TIMER(by_boottime, fastclock_boottime_ns(), fastclock_boottime_ns())
TIMER(by_stopwatch, fastclock_ticks(), fastclock_ticks())
TIMER(by_snapshot, fastclock_snapshot_monotonic_ns(&snapshot),
      fastclock_snapshot_monotonic_ns(&snapshot))
TIMER(by_span, (fastclock_span_start(&span), 0), fastclock_span_elapsed_ns(&span))
TIMER(by_lap, (fastclock_span_lap(&span), 0), fastclock_span_lap(&span))

static int by_size(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static int64_t median(int64_t *values)
{
    qsort(values, TRIALS, sizeof *values, by_size);
    return values[TRIALS / 2];
}

PROCESS_TEST(every_default_duration_sees_cache_misses_and_does_not_charge_the_next)
{
    int64_t (*const timers[])(int) = {by_monotonic, by_boottime, by_stopwatch,
                                      by_snapshot,  by_span,     by_lap};
    static int64_t kernels_ns[TRIALS], ours_ns[TRIALS], next_ns[TRIALS];

    nodes = malloc(NODES * sizeof *nodes);
    assert_non_null(nodes);
    memset(nodes, 1, NODES * sizeof *nodes);
    start_and_attach(NULL);
    for (size_t i = 0; i < COUNT_OF(timers); i++) {
        await_reason(FASTCLOCK_REASON_FAST);
        for (int trial = 0; trial < TRIALS; trial++) {
            kernels_ns[trial] = by_kernel(8);
            ours_ns[trial] = timers[i](8);
            next_ns[trial] = timers[i](0);
        }

        const int64_t work_ns = median(kernels_ns);
        assert_between(median(ours_ns), work_ns / 2, work_ns * 2);
        assert_between(median(next_ns), 0, work_ns / 2);
    }
    free(nodes);
}

TEST_WITH_AND_WITHOUT_DAEMON(laps_add_up_to_the_whole_exactly)
{
    int64_t sum_ns = 0;

    fastclock_span_start(&span);
    const struct fastclock_span first = span;
    sleep_ms(2);
    for (int lap = 0; lap < 100000; lap++) {
        const int64_t lap_ns = fastclock_span_lap(&span);
        assert_true(lap_ns >= 0);
        sum_ns += lap_ns;
    }
    assert_int_equal(sum_ns, span.start_monotonic_ns - first.start_monotonic_ns);
    assert_between(sum_ns, 2 * NS_PER_MS, fastclock_span_elapsed_ns(&first));
    assert_between(span.start_realtime_ns, first.start_realtime_ns + NS_PER_MS,
                   fastclock_realtime_ordered_ns());
}
