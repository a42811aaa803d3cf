#include "publish.h"

#include <math.h>

#include "common/slot.h"

/* As long as the slots would last, with some to spare for a late wake-up. */
#define COUNTER_LIFE_EPOCHS 3
/* The daemon and the reader each drop fractions of a nanosecond. */
#define ROUNDING_NS 3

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

void utc_publish(const struct calibrator *calibrator, const struct utc_interval *interval,
                 int64_t raw_ns)
{
    struct fastclock_bound bound = {
        .state = interval->state,
        .raw_ns = raw_ns,
        .life_ns = INTERVAL_LIFE_NS,
        .earliest_ns = ns_minus(interval->earliest_ns, ROUNDING_NS),
        .latest_ns = ns_plus(interval->latest_ns, ROUNDING_NS),
        .earliest_rate = (uint64_t)floor(interval->earliest_rate * MULT_ONE),
        .latest_rate = (uint64_t)ceil(interval->latest_rate * MULT_ONE),
        .realtime_offset_ns = calibrator->segment->timeline.offset_ns[FASTCLOCK_REALTIME],
    };

    if (calibrator->epoch_cycles != 0 && calibrator->jumps.confirmed)
        add_counter_form(&bound, interval, calibrator);
    publish(calibrator->segment, &bound);
}
