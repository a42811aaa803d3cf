/* Each public call, on the counter and on the kernel's clock. */
#include <errno.h>
#include <pthread.h>

#include "common/offsets.h"
#include "process.h"

#define SLACK_NS (20 * NS_PER_US)

TEST_WITH_AND_WITHOUT_DAEMON(a_span_has_a_wall_start_and_a_duration)
{
    const int64_t wall_ns = kernel_ns(CLOCK_REALTIME), start_ns = kernel_ns(CLOCK_MONOTONIC);
    struct fastclock_span span;

    fastclock_span_start(&span);
    assert_between(span.start_realtime_ns, wall_ns - SLACK_NS,
                   kernel_ns(CLOCK_REALTIME) + SLACK_NS);
    sleep_ms(40);
    const int64_t elapsed_ns = fastclock_span_elapsed_ns(&span);
    assert_between(elapsed_ns, 40 * NS_PER_MS, kernel_ns(CLOCK_MONOTONIC) - start_ns + SLACK_NS);
}

TEST_WITH_AND_WITHOUT_DAEMON(gettime_keeps_the_contract_for_every_clock_id)
{
    clockid_t ids[24];
    struct timespec time;

    for (size_t i = 0; i < COUNT_OF(ids); i++)
        ids[i] = (clockid_t)i - 2;
    pthread_getcpuclockid(pthread_self(), &ids[0]);
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        errno = EDOM;
        const int expected = clock_gettime(ids[i], &time), expected_errno = errno;
        const int64_t before_ns = timespec_ns(time);
        errno = EDOM;
        assert_int_equal(fastclock_gettime(ids[i], &time), expected);
        assert_int_equal(errno, expected_errno);
        if (expected == 0) {
            assert_between(time.tv_nsec, 0, NS_PER_S - 1);
            assert_between(timespec_ns(time), before_ns - SLACK_NS, kernel_ns(ids[i]) + SLACK_NS);
        }
    }
}

TEST_WITH_AND_WITHOUT_DAEMON(a_snapshot_tells_both_clocks)
{
    struct fastclock_snapshot snapshot;

    fastclock_snapshot_init(&snapshot);
    for (int round = 0; round < 3; round++) {
        sleep_ms(10);
        const int64_t wall_ns = kernel_ns(CLOCK_REALTIME), start_ns = kernel_ns(CLOCK_MONOTONIC);
        const int64_t realtime_ns = fastclock_snapshot_realtime_ns(&snapshot);
        const int64_t monotonic_ns = fastclock_snapshot_monotonic_ns(&snapshot);
        assert_between(realtime_ns, wall_ns - SLACK_NS, kernel_ns(CLOCK_REALTIME) + SLACK_NS);
        assert_between(monotonic_ns, start_ns - SLACK_NS, kernel_ns(CLOCK_MONOTONIC) + SLACK_NS);
        fastclock_snapshot_refresh(&snapshot);
    }
}

TEST_WITH_AND_WITHOUT_DAEMON(without_a_tick_the_coarse_clocks_are_the_kernels)
{
    const int64_t wall_ns = kernel_ns(CLOCK_REALTIME_COARSE),
                  start_ns = kernel_ns(CLOCK_MONOTONIC_COARSE);

    for (int round = 0; round < 30; round++, sleep_ms(1)) {
        const int64_t realtime_ns = fastclock_realtime_coarse_ns();
        const int64_t monotonic_ns = fastclock_monotonic_coarse_ns();
        assert_between(realtime_ns, wall_ns, kernel_ns(CLOCK_REALTIME));
        assert_between(monotonic_ns, start_ns, kernel_ns(CLOCK_MONOTONIC));
    }
    assert_true(fastclock_monotonic_coarse_ns() > start_ns + 10 * NS_PER_MS);
}

PROCESS_TEST(a_running_stopwatch_keeps_its_unit_through_a_daemons_whole_life)
{
    const int64_t early_ns = kernel_ns(CLOCK_MONOTONIC);
    const int64_t start = fastclock_ticks_ordered();
    const int64_t late_ns = kernel_ns(CLOCK_MONOTONIC);
    const int64_t century_ns = NS_PER_S * 3600 * 24 * 36525 + 1;
    const int64_t century = fastclock_ns_to_ticks(century_ns);

    for (int life = 0; life < 4; life++) {
        if (life % 2 == 0)
            start_and_attach(NULL);
        else
            daemon_end(&host, SIGKILL);
        sleep_ms(50);
        const int64_t least_ns = kernel_ns(CLOCK_MONOTONIC) - late_ns;
        const int64_t elapsed_ns = fastclock_ticks_to_ns(fastclock_ticks() - start);
        assert_between(elapsed_ns, least_ns - SLACK_NS,
                       kernel_ns(CLOCK_MONOTONIC) - early_ns + SLACK_NS);
        assert_int_equal(fastclock_ticks_to_ns(century), century_ns);
    }
}

static int64_t follow_coarse(int64_t last_ns, int64_t for_ms)
{
    const int64_t end_ns = kernel_ns(CLOCK_MONOTONIC) + for_ms * NS_PER_MS;

    while (kernel_ns(CLOCK_MONOTONIC) < end_ns) {
        const int64_t ns = fastclock_monotonic_coarse_ns();
        assert_between(ns, last_ns, kernel_ns(CLOCK_MONOTONIC) + 50 * NS_PER_US);
        last_ns = ns;
    }
    return last_ns;
}

PROCESS_TEST(a_killed_daemon_neither_freezes_the_coarse_clocks_nor_sets_them_back)
{
    int64_t last_ns = follow_coarse(0, 5);

    for (int life = 0; life < 6; life++) {
        daemon_spawn(&host, "--coarse-interval=1ms");
        while (!is_ticking())
            last_ns = follow_coarse(last_ns, 5);
        last_ns = follow_coarse(last_ns, 10 + life);
        daemon_end(&host, life % 3 ? SIGKILL : SIGTERM);
        assert_false(is_ticking());

        const int64_t died_ns = kernel_ns(CLOCK_REALTIME);
        last_ns = follow_coarse(last_ns, 50);
        assert_true(fastclock_realtime_coarse_ns() > died_ns);
    }
}

PROCESS_TEST(the_tick_serves_with_the_counter_off)
{
    host.standing_flag = "--counter=off";
    daemon_spawn(&host, "--coarse-interval=1ms");
    while (!is_ticking())
        follow_coarse(0, 5);
    await_reason(FASTCLOCK_REASON_COUNTER_OFF);
}

PROCESS_TEST(status_gives_the_source_the_rate_and_a_bound)
{
    struct fastclock_status_info status;

    assert_int_equal(fastclock_status(&status), FASTCLOCK_SOURCE_KERNEL);
    assert_int_equal(status.error_bound_ns, 0);

    const int64_t start_ns = kernel_ns(CLOCK_MONOTONIC);
    const uint64_t start = fastclock_counter();
    start_and_attach(NULL);
    sleep_ms(500);
    const double hz = (double)(fastclock_counter() - start) * 1e9 /
                      (double)(kernel_ns(CLOCK_MONOTONIC) - start_ns);
    while (fastclock_status(&status) != FASTCLOCK_SOURCE_COUNTER)
        continue;
    assert_between(status.counter_hz, hz * 0.9, hz * 1.1);
    assert_true(status.error_bound_ns > 0 && status.detail[0]);

    kill(host.pid, SIGSTOP);
    await_reason(FASTCLOCK_REASON_DAEMON_SILENT);
}

TEST_WITH_AND_WITHOUT_DAEMON(each_ordered_form_tells_its_own_clock)
{
    int64_t (*const ordered[FASTCLOCK_CLOCKS])(void) = {
        fastclock_monotonic_ordered_ns, fastclock_realtime_ordered_ns,
        fastclock_boottime_ordered_ns, fastclock_tai_ordered_ns};
    const uint64_t before = fastclock_counter();

    for (enum fastclock_clock clock = 0; clock < FASTCLOCK_CLOCKS; clock++) {
        const int64_t before_ns = kernel_ns(kernel_clock_id(clock)), ns = ordered[clock]();
        assert_between(ns, before_ns - SLACK_NS, kernel_ns(kernel_clock_id(clock)) + SLACK_NS);
    }
    const uint64_t counter = fastclock_counter_ordered();
    sleep_ms(1);
    assert_between(counter, before, fastclock_counter());
}

TEST(the_time_between_two_counter_values_is_in_nanoseconds)
{
    int64_t elapsed_ns = FASTCLOCK_UNKNOWN_NS, least_ns = 0, most_ns = 0;

    assert_int_equal(fastclock_counter_elapsed_ns(1, 2), FASTCLOCK_UNKNOWN_NS);
    start_and_attach(NULL);
    /* A busy machine can make the daemon miss an epoch. */
    for (int tries = 0; tries < 50 && elapsed_ns == FASTCLOCK_UNKNOWN_NS; tries++) {
        const int64_t early_ns = kernel_ns(CLOCK_MONOTONIC);
        const uint64_t start = fastclock_counter_ordered();
        const int64_t late_ns = kernel_ns(CLOCK_MONOTONIC);
        sleep_ms(100);
        least_ns = kernel_ns(CLOCK_MONOTONIC) - late_ns;
        elapsed_ns = fastclock_counter_elapsed_ns(start, fastclock_counter_ordered());
        most_ns = kernel_ns(CLOCK_MONOTONIC) - early_ns;
    }
    assert_between(elapsed_ns, least_ns - SLACK_NS, most_ns + SLACK_NS);
}
