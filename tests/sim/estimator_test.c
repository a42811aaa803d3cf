/* The estimator's arithmetic, on measurements that are made up for it. */
#include <math.h>

#include "daemon/utc/estimator.h"
#include "testing.h"

#define DRIFT 15e-6

static struct estimator estimator;

static void begin(void)
{
    estimator = (struct estimator){0};
    estimator_configure(&estimator, &(struct utc_settings){.max_drift = DRIFT});
}

static void measure(int64_t raw_ns, int64_t utc_ns, int64_t error_ns)
{
    const struct source_reports reports = {
        1,
        {{.is_in_touch = true,
          .count = 1,
          .measurements = {{raw_ns, utc_ns, error_ns, .taken_after_ns = raw_ns}}}}};

    estimator_take(&estimator, &reports, raw_ns);
}

TEST(an_old_sample_widens_by_its_age_times_the_drift_and_the_doubt_in_its_rate)
{
    const struct measurement old = {.error_ns = 1000, .age_ns = 10 * NS_PER_S, .rate = 20e-6};

    assert_between(anchor_start(&old, 15e-6).fix.error_ns, 5351000, 5351002);
}

/* A client carries the interval on by those slopes, for as long as the daemon is stalled. */
TEST(the_slopes_cover_an_oscillator_that_changes_by_the_whole_drift)
{
    int64_t raw_ns = 0;

    begin();
    while (raw_ns < NS_PER_HOUR) {
        raw_ns += 16 * NS_PER_S;
        measure(raw_ns, raw_ns, 100);
    }

    const struct utc_interval interval = estimator_interval(&estimator, raw_ns);
    assert_between((1 - interval.earliest_rate) * 1e9, DRIFT * 1e9, DRIFT * 1e9 + 10);
    assert_between((interval.latest_rate - 1) * 1e9, DRIFT * 1e9, DRIFT * 1e9 + 10);
}

/* The first hour's samples are the best, so no later rate is ever known as exactly as that one. */
TEST(the_learned_rate_follows_an_oscillator_that_wanders_for_hours)
{
    const int64_t poll_ns = 64 * NS_PER_S;
    int64_t utc_ns = 0;

    begin();
    for (int64_t raw_ns = poll_ns; raw_ns < 12 * NS_PER_HOUR; raw_ns += poll_ns) {
        const double rate = 8e-6 * (double)raw_ns / (double)NS_PER_HOUR;
        const struct utc_interval interval = estimator_interval(&estimator, raw_ns);

        utc_ns += poll_ns + llround((double)poll_ns * rate);
        if (raw_ns > poll_ns) {
            assert_int_equal(interval.state, FASTCLOCK_SYNC_SYNCHRONIZED);
            assert_between(utc_ns, interval.earliest_ns, interval.latest_ns);
        }
        measure(raw_ns, utc_ns, raw_ns < NS_PER_HOUR ? NS_PER_US : 20 * NS_PER_US);
    }
}
