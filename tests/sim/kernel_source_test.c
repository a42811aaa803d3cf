/* What is made of each state that a time daemon can leave in the kernel. */
#include "daemon/utc/estimator.h"
#include "daemon/utc/sources/kernel.h"
#include "sim.h"

static struct kernel_source source;
static struct source_report report;

/* A second later, the kernel holds `state`. Returns the measurement's error, or 0 for none. */
static int64_t error_given(struct time_daemon_state state)
{
    machine.now_ns += NS_PER_S;
    machine.time_daemon = state;
    kernel_report(&source, false, &report);
    return report.count > 0 ? report.measurements[0].error_ns : 0;
}

static void begin(void)
{
    boot((struct setup){0});
    source = (struct kernel_source){0};
    assert_int_equal(error_given((struct time_daemon_state){.max_error_us = 7001}), 0);
}

static void expect_near(int64_t error_ns, int64_t expected_us)
{
    assert_between(error_ns, expected_us * NS_PER_US, (expected_us + 3) * NS_PER_US);
}

TEST(the_kernels_own_growth_is_no_update_but_any_other_change_is)
{
    begin();
    assert_int_equal(error_given((struct time_daemon_state){.max_error_us = 7501}), 0);
    assert_int_equal(error_given((struct time_daemon_state){.max_error_us = 9001}), 0);
    expect_near(error_given((struct time_daemon_state){.max_error_us = 9002}), 9002);
    expect_near(error_given((struct time_daemon_state){.max_error_us = 8502}), 8502);
    expect_near(
        error_given((struct time_daemon_state){.max_error_us = 9002, .estimated_error_us = 1}),
        9002);
}

TEST(a_bound_that_fails_to_grow_is_being_written_again)
{
    const struct time_daemon_state same = {.max_error_us = 7001};

    begin();
    assert_int_equal(error_given(same), 0);
    assert_int_equal(error_given(same), 0);
    expect_near(error_given(same), 7001);
    assert_between(report.measurements[0].age_ns, 3 * NS_PER_S, 4 * NS_PER_S);
}

TEST(what_the_clock_has_gained_since_the_last_look_is_added)
{
    begin();
    machine_set_rate(20000);
    expect_near(error_given((struct time_daemon_state){.max_error_us = 1001}), 21001);
}

TEST(what_the_kernel_has_yet_to_slew_is_added_to_the_error)
{
    begin();
    expect_near(
        error_given((struct time_daemon_state){.max_error_us = 1001, .offset_ns = -3 * NS_PER_MS}),
        5001);
    expect_near(
        error_given((struct time_daemon_state){.max_error_us = 901, .adjtime_ns = 8 * NS_PER_MS}),
        9401);
}

TEST(an_offset_that_the_kernel_has_cut_down_bounds_nothing)
{
    begin();
    assert_int_equal(
        error_given((struct time_daemon_state){.max_error_us = 1001, .offset_ns = 500 * NS_PER_MS}),
        0);
    assert_int_equal(report.trouble, FASTCLOCK_DOUBT_UNSYNCHRONISED);
}

TEST(errors_of_16_are_a_bound_unless_they_are_ntpds_start)
{
    struct time_daemon_state state = {.max_error_us = 16, .estimated_error_us = 16};

    for (int trial = 0; trial < 4; trial++) {
        begin();
        state.uses_pll = trial > 0;
        state.holds_frequency = trial == 1;
        state.offset_ns = trial == 2;
        assert_int_equal(error_given(state) > 0, trial < 3);
    }
}

static enum source_error_use use_of(struct time_daemon_state state)
{
    assert_true(error_given(state) > 0);
    assert_int_equal(report.states_no_error,
                     report.measurements[0].source_error == SOURCE_ERROR_NEEDED);
    return report.measurements[0].source_error;
}

TEST(a_bound_that_happens_to_be_a_multiple_of_500_is_like_any_other)
{
    struct time_daemon_state ntpd = {
        .max_error_us = 500, .estimated_error_us = 40, .offset_ns = 1, .uses_pll = true};

    begin();
    assert_int_equal(use_of(ntpd), SOURCE_ERROR_ADDED);
    ntpd.max_error_us = 4000;
    ntpd.estimated_error_us = 0;
    assert_int_equal(use_of(ntpd), SOURCE_ERROR_ADDED);
    assert_int_equal(source.corrections.count, 2);
    ntpd.max_error_us = 500; /* timesyncd's 0, a second later */
    assert_int_equal(use_of(ntpd), SOURCE_ERROR_NEEDED);
}

TEST(source_error_counts_for_every_daemon_that_is_read_through_the_kernel)
{
    struct estimator estimator = {0};

    begin();
    estimator_configure(&estimator, &(struct utc_settings){15e-6, 50 * NS_PER_MS});
    error_given((struct time_daemon_state){.max_error_us = 1001}); /* ntpd-rs's root delay */
    estimator_take(&estimator, &(struct source_reports){1, {report}}, true_raw_ns());
    const struct utc_interval interval = estimator_interval(&estimator, true_raw_ns());
    assert_between(interval.latest_ns - interval.earliest_ns, 102 * NS_PER_MS, 104 * NS_PER_MS);

    /* An anchor that rests on a smaller figure does not outlive a reload. */
    estimator_configure(&estimator, &(struct utc_settings){15e-6, 60 * NS_PER_MS});
    assert_int_equal(estimator_interval(&estimator, true_raw_ns()).state, FASTCLOCK_SYNC_UNKNOWN);
}

TEST(each_of_ntpds_last_eight_corrections_counts_and_the_jitter_stands_in_for_unseen_ones)
{
    struct ntpd_corrections corrections = {0};

    /* Each unseen one is taken as this update's 1 ms, and three times the jitter of 2 ms. */
    assert_int_equal(
        ntpd_corrections_add(&corrections, (struct correction){0, NS_PER_MS, 0.25}, 2 * NS_PER_MS),
        8 * (7 * NS_PER_MS));
    for (int64_t second = 1; second <= 8; second++)
        assert_int_equal(
            ntpd_corrections_add(&corrections, (struct correction){second * NS_PER_S}, 0),
            (8 - second) * 7 * NS_PER_MS + NS_PER_MS + second * NS_PER_S / 4);
    assert_int_equal(ntpd_corrections_add(&corrections, (struct correction){9 * NS_PER_S}, 0), 0);
}
