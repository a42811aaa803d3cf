#include "ticker.h"

#include "commit.h"
#include "common/slot.h"
#include "host/host.h"

/* Until the claim, readers take the kernel's coarse clock, which may move at any moment. So the
 * first tick is set TICK_LEAD_NS ahead, and the claim must land before the clock gets there. That
 * deadline is on the counter, whose rate two reads this far apart give well enough. */
#define CLAIM_MEASURE_NS (TICK_LEAD_NS / 2)

static void store_time(struct fastclock_segment *segment, int64_t monotonic_ns)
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

void ticker_tick(struct fastclock_segment *segment, int64_t interval_ns, uint32_t thread_id)
{
    struct fastclock_coarse_line *line = &segment->coarse;

    if (line->interval_ns != interval_ns)
        FASTCLOCK_STORE(line->interval_ns, interval_ns);
    if (line->owner == thread_id) {
        store_time(segment, host_clock_ns(CLOCK_MONOTONIC));
        return;
    }

    const uint64_t lead_cycles = cycles_within(CLAIM_MEASURE_NS);
    const uint64_t deadline = host_counter() + lead_cycles;
    store_time(segment, host_clock_ns(CLOCK_MONOTONIC) + TICK_LEAD_NS);
    commit_before(&line->owner, thread_id, deadline);
}

void ticker_stop(struct fastclock_segment *segment)
{
    FASTCLOCK_STORE(segment->coarse.owner, 0);
    FASTCLOCK_STORE(segment->coarse.interval_ns, 0);
}
