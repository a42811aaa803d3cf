/* <fastclock/testing.h>: the same results with a daemon and without. */
#include <pthread.h>

#include "fastclock/testing.h"
#include "process.h"

#define WALL_NS (1000 * NS_PER_S)
#define STEADY_NS 7

static void expect_times(int64_t realtime_ns, int64_t monotonic_ns)
{
    int64_t (*const walls[])(void) = {fastclock_realtime_ns, fastclock_realtime_ordered_ns,
                                      fastclock_realtime_coarse_ns, fastclock_tai_ns};
    int64_t (*const steadies[])(void) = {fastclock_monotonic_ns, fastclock_monotonic_ordered_ns,
                                         fastclock_monotonic_coarse_ns, fastclock_boottime_ns};
    struct timespec time;

    for (size_t i = 0; i < COUNT_OF(walls); i++) {
        assert_int_equal(walls[i](), realtime_ns);
        assert_int_equal(steadies[i](), monotonic_ns);
    }
    assert_int_equal(fastclock_gettime(CLOCK_REALTIME, &time), 0);
    assert_int_equal(timespec_ns(time), realtime_ns);
    assert_between(time.tv_nsec, 0, NS_PER_S - 1);
    assert_int_equal(fastclock_gettime(CLOCK_MONOTONIC_COARSE, &time), 0);
    assert_int_equal(timespec_ns(time), monotonic_ns);
}

static void drive_every_clock(void)
{
    struct fastclock_span span;

    /* Real reads first, which leave the gate open or a verdict cached. */
    for (int round = 0; round < 3; round++) {
        expect_kernels_time();
        fastclock_realtime_coarse_ns();
    }
    fastclock_test_clock_start(WALL_NS, STEADY_NS);
    fastclock_span_start(&span);
    expect_times(WALL_NS, STEADY_NS);
    assert_int_equal(fastclock_attach(0), FASTCLOCK_REASON_TEST_CLOCK);
    assert_false(fastclock_is_fast());

    fastclock_test_clock_advance(5);
    fastclock_test_clock_advance(-3);
    expect_times(WALL_NS + 5, STEADY_NS + 5);
    fastclock_test_clock_step(-2 * WALL_NS);
    expect_times(5 - WALL_NS, STEADY_NS + 5);
    assert_int_equal(span.start_realtime_ns, WALL_NS);
    assert_int_equal(fastclock_span_elapsed_ns(&span), 5);

    fastclock_test_clock_stop();
    expect_kernels_time();
}

PROCESS_TEST(every_clock_gives_the_tests_time_with_no_daemon)
{
    drive_every_clock();
}

PROCESS_TEST(every_clock_gives_the_tests_time_with_a_ticking_daemon_which_serves_again_afterwards)
{
    start_and_attach("--coarse-interval=1ms");
    while (!is_ticking())
        fastclock_monotonic_coarse_ns();
    drive_every_clock();
    await_reason(FASTCLOCK_REASON_FAST);
}

TEST_WITH_AND_WITHOUT_DAEMON(a_snapshot_follows_from_its_refresh_and_comes_back_from_the_future)
{
    struct fastclock_snapshot snapshot;

    fastclock_snapshot_init(&snapshot);
    fastclock_test_clock_start(WALL_NS, STEADY_NS);
    fastclock_snapshot_refresh(&snapshot);
    assert_int_equal(fastclock_snapshot_monotonic_ns(&snapshot), STEADY_NS);
    fastclock_test_clock_advance(INT64_MAX / 2);
    assert_int_equal(fastclock_snapshot_realtime_ns(&snapshot), WALL_NS + INT64_MAX / 2);
    fastclock_test_clock_stop();

    const int64_t ns = fastclock_snapshot_monotonic_ns(&snapshot);
    assert_between(ns, 0, kernel_ns(CLOCK_MONOTONIC) + NS_PER_MS);
}

static bool finished;

static void *read_on(void *unused)
{
    while (!FASTCLOCK_LOAD(finished))
        fastclock_monotonic_ns();
    return unused;
}

TEST_WITH_AND_WITHOUT_DAEMON(other_threads_reads_do_not_bring_real_time_back)
{
    pthread_t other;

    assert_int_equal(pthread_create(&other, NULL, read_on, NULL), 0);
    for (int round = 0; round < 50000; round++) {
        fastclock_test_clock_start(WALL_NS, round);
        for (int read = 0; read < 10; read++)
            assert_int_equal(fastclock_monotonic_ns(), round);
        fastclock_test_clock_stop();
    }
    FASTCLOCK_STORE(finished, true);
    pthread_join(other, NULL);
}
