/* fastclock_true_time and the commit wait, against a real daemon that believes in a time daemon. */
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "fastclock/testing.h"
#include "filter.h"
#include "process.h"

#define STATED_NS (2 * NS_PER_MS)

static struct fastclock_interval await_state(enum fastclock_sync state)
{
    struct fastclock_interval interval;

    while (fastclock_true_time(&interval) != state)
        sleep_ms(1);
    return interval;
}

static void start_synchronized(const char *flag)
{
    char library[4096];

    snprintf(library, sizeof library, "%s/tests/libfake_time_daemon.so", getenv("BUILD"));
    setenv("LD_PRELOAD", library, 1);
    setenv("ASAN_OPTIONS", "verify_asan_link_order=0", 1);
    host.standing_flag = "--guest-pauses=never";
    daemon_spawn(&host, flag);
    await_state(FASTCLOCK_SYNC_SYNCHRONIZED);
}

static void expect_unbounded(struct fastclock_interval interval)
{
    assert_int_equal(interval.earliest_ns, 0);
    assert_int_equal(interval.latest_ns, INT64_MAX);
}

PROCESS_TEST(with_no_daemon_it_is_unknown_and_a_wait_times_out)
{
    const int64_t start_ns = kernel_ns(CLOCK_MONOTONIC);

    expect_unbounded(await_state(FASTCLOCK_SYNC_UNKNOWN));
    assert_false(fastclock_wait_until_past(INT64_MIN, 30 * NS_PER_MS));
    assert_true(kernel_ns(CLOCK_MONOTONIC) - start_ns >= 30 * NS_PER_MS);
    assert_false(fastclock_wait_until_past(0, INT64_MIN));
}

static void expect_stated_bound_round_realtime(void)
{
    for (int read = 0; read < 200; read++, sleep_ms(1)) {
        const int64_t before_ns = kernel_ns(CLOCK_REALTIME);
        const struct fastclock_interval interval = await_state(FASTCLOCK_SYNC_SYNCHRONIZED);
        /* A busy machine widens it, and this one's clock may be being slewed. */
        assert_between(interval.earliest_ns, before_ns - NS_PER_S,
                       kernel_ns(CLOCK_REALTIME) - STATED_NS * 9 / 10);
        assert_between(interval.latest_ns, before_ns + STATED_NS * 9 / 10,
                       before_ns + 100 * NS_PER_S);
    }
}

PROCESS_TEST(true_time_holds_the_time_daemons_bound_from_the_inline_read_with_no_adjtimex)
{
    struct fastclock_interval interval;

    start_synchronized(NULL);
    assert_true(filter_system_call(SYS_adjtimex, SECCOMP_RET_KILL_PROCESS));
    assert_true(filter_system_call(SYS_clock_adjtime, SECCOMP_RET_KILL_PROCESS));
    expect_stated_bound_round_realtime();
    while (fastclock_window_true_time(&fastclock_process_window, &interval) ==
           FASTCLOCK_SYNC_UNKNOWN)
        fastclock_true_time(&interval);
}

PROCESS_TEST(true_time_holds_the_time_daemons_bound_on_the_kernels_clock)
{
    start_synchronized("--counter=off");
    expect_stated_bound_round_realtime();
}

PROCESS_TEST(a_stopped_daemon_withdraws_it_and_a_killed_ones_expires)
{
    struct fastclock_interval interval;

    start_synchronized(NULL);
    daemon_end(&host, SIGTERM);
    assert_int_equal(fastclock_true_time(&interval), FASTCLOCK_SYNC_UNKNOWN);
    start_synchronized(NULL);
    daemon_end(&host, SIGKILL);
    sleep_ms(1100);
    assert_int_equal(fastclock_true_time(&interval), FASTCLOCK_SYNC_UNKNOWN);
    expect_unbounded(interval);
}

static void do_nothing(int number)
{
    (void)number;
}

PROCESS_TEST(a_commit_wait_lasts_the_intervals_width_whatever_signals_come)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    timer_t timer;

    start_synchronized(NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    assert_int_equal(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    timer_settime(timer, 0, &(struct itimerspec){{0, 300000}, {0, 300000}}, NULL);

    const int64_t stamp_ns = await_state(FASTCLOCK_SYNC_SYNCHRONIZED).latest_ns;
    assert_true(fastclock_wait_until_past(stamp_ns, INT64_MAX));
    assert_true(kernel_ns(CLOCK_REALTIME) > stamp_ns + STATED_NS * 9 / 10);
    assert_false(fastclock_wait_until_past(INT64_MAX, NS_PER_MS));
}

TEST_WITH_AND_WITHOUT_DAEMON(the_tests_clock_sets_it_and_a_wait_moves_that_clock)
{
    struct fastclock_interval interval;

    fastclock_test_clock_start(1000, 0);
    fastclock_test_clock_set_sync(FASTCLOCK_SYNC_FREE_RUNNING, 30);
    assert_int_equal(fastclock_true_time(&interval), FASTCLOCK_SYNC_FREE_RUNNING);
    assert_true(interval.earliest_ns == 970 && interval.latest_ns == 1030);
    assert_false(fastclock_wait_until_past(1030, 60));
    assert_true(fastclock_wait_until_past(1030, INT64_MAX));
    assert_int_equal(fastclock_monotonic_ns(), 61);

    fastclock_test_clock_set_sync(FASTCLOCK_SYNC_UNKNOWN, 30);
    expect_unbounded(await_state(FASTCLOCK_SYNC_UNKNOWN));
    assert_false(fastclock_wait_until_past(0, 9));
    assert_int_equal(fastclock_monotonic_ns(), 70);
}

#define WAITS 200000

static int64_t latest_end_ns;

/* Both threads always wait for the next whole microsecond, so they often wait for the same one. */
static void *wait_for_each_microsecond(void *is_too_far)
{
    for (int wait = 0; wait < WAITS; wait++) {
        const int64_t end_ns = fastclock_realtime_ns() + 1000;
        for (int64_t old_ns = FASTCLOCK_LOAD(latest_end_ns);
             old_ns < end_ns && !__atomic_compare_exchange_n(&latest_end_ns, &old_ns, end_ns, false,
                                                             __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);)
            continue;
        fastclock_wait_until_past(end_ns - 1, INT64_MAX);

        const int64_t now_ns = fastclock_realtime_ns();
        *(bool *)is_too_far |= now_ns > FASTCLOCK_LOAD(latest_end_ns);
    }
    return NULL;
}

PROCESS_TEST(two_waits_for_the_same_time_move_the_tests_clock_once)
{
    bool is_too_far[2] = {false, false};
    pthread_t other;

    fastclock_test_clock_start(0, 0);
    assert_int_equal(pthread_create(&other, NULL, wait_for_each_microsecond, &is_too_far[0]), 0);
    wait_for_each_microsecond(&is_too_far[1]);
    pthread_join(other, NULL);
    assert_false(is_too_far[0] || is_too_far[1]);
}
