/* True time after the inline read has missed, and the wait for it to pass a given time. */
#include "reader.h"

#include "fine.h"
#include "test_clock.h"

/* A try fails only if the daemon publishes during it, which it does once an epoch. */
#define TRIES 3
/* A shorter sleep would overshoot by the kernel's timer slack, so such a wait spins. */
#define SHORTEST_SLEEP_NS (60 * NS_PER_US)
/* The next update may narrow the interval, or make it known. */
#define LONGEST_SLEEP_NS (10 * NS_PER_MS)

static enum fastclock_sync unknown(struct fastclock_interval *interval)
{
    *interval = (struct fastclock_interval){0, INT64_MAX};
    return FASTCLOCK_SYNC_UNKNOWN;
}

static int64_t saturating_sum(int64_t a_ns, int64_t b_ns)
{
    int64_t sum_ns;

    if (__builtin_add_overflow(a_ns, b_ns, &sum_ns))
        return b_ns < 0 ? INT64_MIN : INT64_MAX;
    return sum_ns;
}

static enum fastclock_sync test_interval(const struct reader *reader, int64_t now_ns,
                                         struct fastclock_interval *interval)
{
    const enum fastclock_sync state = FASTCLOCK_LOAD(reader->test_sync);
    const int64_t error_ns = FASTCLOCK_LOAD(reader->test_error_ns);

    *interval = (struct fastclock_interval){saturating_sum(now_ns, -error_ns),
                                            saturating_sum(now_ns, error_ns)};
    return state == FASTCLOCK_SYNC_UNKNOWN ? unknown(interval) : state;
}

/* Along the kernel's raw clock, which needs no counter. Raw stops in a suspend and is moved by a
 * time namespace, but either moves realtime's offset too, as do a step, another boot and a faked
 * clock. */
static enum fastclock_sync raw_interval(const struct fastclock_bound *bound,
                                        struct fastclock_interval *interval)
{
    const uint32_t state = FASTCLOCK_LOAD(bound->state);
    int64_t offset_ns;

    if (state != FASTCLOCK_SYNC_SYNCHRONIZED && state != FASTCLOCK_SYNC_FREE_RUNNING)
        return unknown(interval);

    const uint64_t elapsed_ns =
        (uint64_t)ns_minus(system_clock_ns(CLOCK_MONOTONIC_RAW), FASTCLOCK_LOAD(bound->raw_ns));
    if (elapsed_ns >= FASTCLOCK_LOAD(bound->life_ns) ||
        !exact_realtime_offset(system_clock_ns, &offset_ns) ||
        offset_ns != FASTCLOCK_LOAD(bound->realtime_offset_ns))
        return unknown(interval);
    interval->earliest_ns =
        fastclock_add(FASTCLOCK_LOAD(bound->earliest_ns),
                      fastclock_scale(elapsed_ns, FASTCLOCK_LOAD(bound->earliest_rate)));
    interval->latest_ns =
        fastclock_add(FASTCLOCK_LOAD(bound->latest_ns),
                      fastclock_scale(elapsed_ns, FASTCLOCK_LOAD(bound->latest_rate)));
    return (enum fastclock_sync)state;
}

enum fastclock_sync fastclock_reader_true_time(struct reader *reader,
                                               struct fastclock_interval *interval)
{
    const struct fastclock_truth *truth = &segment_of(reader)->truth;
    int64_t ns;

    if (test_clock_ns(reader, FASTCLOCK_REALTIME, &ns))
        return test_interval(reader, ns, interval);
    /* This finds the segment, renews the lease, and opens or closes the gate. */
    reader_ns(reader, reader->window, FASTCLOCK_MONOTONIC);

    for (int tries = 0; tries < TRIES; tries++) {
        const uint64_t gate = load_gate(reader), sequence = FASTCLOCK_LOAD(truth->sequence);
        const enum fastclock_sync state = raw_interval(&truth->bounds[sequence % 2], interval);
        if (FASTCLOCK_LOAD(truth->sequence) == sequence && state_is_unchanged(reader, gate) &&
            state_of(gate) != DETACHED)
            return state;
    }
    return unknown(interval);
}

/* The mock clock is moved on instead, so that a test neither sleeps nor hangs. It moves to the
 * wait's end, and not by its length, so that the waits of two threads do not add up. */
static bool wait_on_test_clock(struct reader *reader, int64_t began_ns, int64_t realtime_ns,
                               int64_t timeout_ns)
{
    struct fastclock_interval then;
    const int64_t wall_ns = ns_plus(began_ns, FASTCLOCK_LOAD(reader->test_offset_ns));
    const bool is_known = test_interval(reader, wall_ns, &then) != FASTCLOCK_SYNC_UNKNOWN;
    const int64_t needed_ns =
        later_of(saturating_sum(realtime_ns, ns_minus(1, then.earliest_ns)), 0);
    const bool gets_there = is_known && needed_ns <= timeout_ns;
    const int64_t end_ns = test_time_after(reader, began_ns, gets_there ? needed_ns : timeout_ns);

    for (int64_t now_ns = began_ns;
         now_ns < end_ns && !REPLACE(reader->test_monotonic_ns, now_ns, end_ns);)
        continue;
    return gets_there;
}

bool fastclock_reader_wait_until_past(struct reader *reader, int64_t realtime_ns,
                                      int64_t timeout_ns)
{
    const int64_t deadline_ns = saturating_sum(system_clock_ns(CLOCK_MONOTONIC), timeout_ns);
    int64_t test_ns;

    if (test_clock_ns(reader, FASTCLOCK_MONOTONIC, &test_ns))
        return wait_on_test_clock(reader, test_ns, realtime_ns, later_of(timeout_ns, 0));
    for (;;) {
        struct fastclock_interval now;
        enum fastclock_sync state = fastclock_window_true_time(reader->window, &now);
        if (state == FASTCLOCK_SYNC_UNKNOWN)
            state = fastclock_reader_true_time(reader, &now);
        if (state != FASTCLOCK_SYNC_UNKNOWN && now.earliest_ns > realtime_ns)
            return true;

        const int64_t left_ns = saturating_sum(deadline_ns, -system_clock_ns(CLOCK_MONOTONIC));
        const uint64_t needed_ns = (uint64_t)ns_minus(realtime_ns, now.earliest_ns);
        if (left_ns <= 0)
            return false;
        if (state == FASTCLOCK_SYNC_UNKNOWN || needed_ns > LONGEST_SLEEP_NS)
            fastclock_system_sleep(earlier_of(left_ns, LONGEST_SLEEP_NS));
        else if (needed_ns > SHORTEST_SLEEP_NS)
            fastclock_system_sleep(earlier_of(left_ns, (int64_t)needed_ns - SHORTEST_SLEEP_NS));
    }
}
