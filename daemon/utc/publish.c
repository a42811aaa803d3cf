#include "publish.h"

#include <math.h>

#include "common/offsets.h"
#include "common/slot.h"

/* As long as the slots would last, with some to spare for a late wake-up. */
#define COUNTER_LIFE_EPOCHS 3
/* The daemon and the reader each drop fractions of a nanosecond. */
#define ROUNDING_NS 3
/* Boottime's offset is sampled, so it is not quite 0 on a host that has never slept. */
#define SHORTEST_SUSPEND_NS NS_PER_MS

/* Into the copy that readers are not using, so that none is turned away meanwhile. */
static void publish(struct fastclock_segment *segment, const struct fastclock_bound *bound)
{
    const uint64_t sequence = segment->truth.sequence + 1;
    uint64_t *shared = (uint64_t *)&segment->truth.bounds[sequence % 2];
    uint64_t words[sizeof *bound / sizeof *shared];

    memcpy(words, bound, sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        FASTCLOCK_STORE(shared[i], words[i]);
    FASTCLOCK_STORE(segment->truth.sequence, sequence);
}

void utc_withdraw(struct fastclock_segment *segment, enum fastclock_doubt doubt)
{
    const struct fastclock_bound *present = &segment->truth.bounds[segment->truth.sequence % 2];

    if (present->state != FASTCLOCK_SYNC_UNKNOWN || present->doubt != doubt)
        publish(segment, &(struct fastclock_bound){.doubt = doubt});
}

/* False if the clock has been stepped since the calibrator looked; it will be woken for that. */
static bool take_reading(const struct fastclock_segment *segment, struct kernel_reading *reading)
{
    const int64_t offset_ns = segment->timeline.offset_ns[FASTCLOCK_REALTIME];
    int64_t offset_after_ns;

    host_time_daemon(&reading->daemon);
    reading->raw_ns = host_clock_ns(CLOCK_MONOTONIC_RAW);
    reading->realtime_ns = host_clock_ns(CLOCK_MONOTONIC) + offset_ns;
    /* Doubled, since realtime may run faster than the raw clock while it is slewed. */
    reading->blur_ns = 2 * (host_clock_ns(CLOCK_MONOTONIC_RAW) - reading->raw_ns);
    return exact_realtime_offset(host_clock_ns, &offset_after_ns) && offset_after_ns == offset_ns;
}

/* The same interval along the counter, for the inline read. It starts at the calibrator's last
 * sample of raw, a little before the interval's own time. */
static void add_counter_form(struct fastclock_bound *bound, const struct utc_interval *interval,
                             const struct calibrator *calibrator)
{
    const struct jump_detector *counter = &calibrator->jumps;
    const struct sample *sample = &counter->last;
    const double back_ns = (double)(bound->raw_ns - sample->ns);
    const double blur_ns =
        (sample->uncertainty_cycles + sample->step_cycles + 1) * counter->ns_per_cycle;
    const double mult = counter->ns_per_cycle * MULT_ONE;

    bound->cycle_begin = sample->counter;
    bound->cycles = COUNTER_LIFE_EPOCHS * calibrator->epoch_cycles;
    bound->cycle_earliest_ns =
        bound->earliest_ns - (int64_t)ceil(back_ns * interval->earliest_rate + blur_ns);
    bound->cycle_latest_ns =
        bound->latest_ns - (int64_t)floor(back_ns * interval->latest_rate - blur_ns);
    bound->earliest_mult =
        (uint64_t)floor(mult * interval->earliest_rate * (1 - counter->rate_error));
    bound->latest_mult = (uint64_t)ceil(mult * interval->latest_rate * (1 + counter->rate_error));
}

void utc_refresh(struct estimator *estimator, const struct utc_settings *settings,
                 const struct calibrator *calibrator, const struct calibrator_events *events)
{
    struct fastclock_segment *segment = calibrator->segment;
    const int64_t *offset_ns = segment->timeline.offset_ns;
    struct kernel_reading reading;

    /* A step is recognised by the change of offset. The calibrator's event for it could have been
     * lost in a change of segment. */
    if (events->counter_jumped || ((estimator->has_last || estimator->has_before_step) &&
                                   offset_ns[FASTCLOCK_REALTIME] != estimator->realtime_offset_ns))
        estimator_forget(estimator, settings,
                         !events->counter_jumped &&
                             offset_ns[FASTCLOCK_BOOTTIME] == estimator->boottime_offset_ns);
    estimator->realtime_offset_ns = offset_ns[FASTCLOCK_REALTIME];
    estimator->boottime_offset_ns = offset_ns[FASTCLOCK_BOOTTIME];
    if (!calibrator->has_offsets || !take_reading(segment, &reading)) {
        utc_withdraw(segment, FASTCLOCK_DOUBT_AWAITS_UPDATE);
        return;
    }
    estimator_observe(estimator, settings, &reading,
                      offset_ns[FASTCLOCK_BOOTTIME] > SHORTEST_SUSPEND_NS ||
                          segment->report.counter_jumps > 0);

    const struct utc_interval interval = estimator_interval(estimator, settings, reading.raw_ns);
    if (interval.state == FASTCLOCK_SYNC_UNKNOWN) {
        utc_withdraw(segment, estimator->doubt);
        return;
    }

    struct fastclock_bound bound = {
        .state = interval.state,
        .raw_ns = reading.raw_ns,
        .life_ns = INTERVAL_LIFE_NS,
        .earliest_ns = interval.earliest_ns - ROUNDING_NS,
        .latest_ns = interval.latest_ns + ROUNDING_NS,
        .earliest_rate = (uint64_t)floor(interval.earliest_rate * MULT_ONE),
        .latest_rate = (uint64_t)ceil(interval.latest_rate * MULT_ONE),
        .realtime_offset_ns = offset_ns[FASTCLOCK_REALTIME],
    };
    if (calibrator->epoch_cycles != 0 && calibrator->jumps.confirmed)
        add_counter_form(&bound, &interval, calibrator);
    publish(segment, &bound);
}
