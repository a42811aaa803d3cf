/* Real processes against a real daemon. */
#include <pthread.h>

#include "process.h"
#include "ring.h"
#include "witness.h"

#define READERS 4

PROCESS_TEST(with_no_daemon_the_time_is_the_kernels)
{
    expect_kernels_time();
    assert_false(fastclock_is_fast());
    assert_int_equal(fastclock_attach(0), FASTCLOCK_REASON_SEGMENT_MISSING);
}

PROCESS_TEST(the_first_read_needs_no_set_up)
{
    assert_true(daemon_start(&host, NULL));
    expect_kernels_time();
    await_reason(FASTCLOCK_REASON_FAST);
    expect_kernels_time();
}

PROCESS_TEST(plain_reads_alone_find_a_daemon_that_starts_later)
{
    int64_t last_ns = fastclock_realtime_ns();

    assert_true(daemon_start(&host, NULL));
    while (!open_epoch_cycles()) {
        const int64_t ns = fastclock_realtime_ns();
        assert_true(ns >= last_ns);
        last_ns = ns;
    }
    expect_kernels_time();
}

static void upset_daemon(void)
{
    const char *const epochs[] = {"--epoch=16ms", "--epoch=4ms", "--epoch=50ms"};
    uint64_t random = 7;

    for (size_t round = 0; round < 12; round++) {
        assert_true(daemon_start(&host, epochs[round % COUNT_OF(epochs)]));
        sleep_ms(round == 0 ? 500 : random_between(&random, 30, 90));
        kill(host.pid, SIGSTOP);
        sleep_ms(random_between(&random, 0, 80));
        kill(host.pid, SIGCONT);
        sleep_ms(random_between(&random, 0, 60));
        daemon_end(&host, round % 3 ? SIGKILL : SIGTERM);
        sleep_ms(random_between(&random, 0, 60));
    }
}

static void expect_clean_record(const struct witness *total)
{
    assert_int_equal(total->steps_back, 0);
    assert_int_equal(total->beyond_bound, 0);
    assert_between(total->fast_reads, 1, total->reads - 1);
}

PROCESS_TEST(monotonic_never_goes_back_across_processes_whatever_befalls_the_daemon)
{
    struct court *court = court_open();
    pid_t pids[READERS];

    court_call(court, READERS, 0, pids);
    upset_daemon();
    const struct witness total = court_adjourn(court, READERS, pids);
    expect_clean_record(&total);
    assert_int_equal(daemon_segment(&host).report.restarts, 11);
}

static struct court *shared_court;

static void *testify(void *argument)
{
    struct witness *witness = argument;

    /* Threads of one process must agree from their first read on, before there is any daemon. */
    witness->attached = true;
    while (!FASTCLOCK_LOAD(shared_court->adjourned))
        witness_burst(shared_court, witness);
    return NULL;
}

PROCESS_TEST(monotonic_never_goes_back_across_threads_either)
{
    pthread_t threads[READERS];

    shared_court = court_open();
    for (int i = 0; i < READERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, testify, &shared_court->witnesses[i]),
                         0);
    upset_daemon();
    FASTCLOCK_STORE(shared_court->adjourned, true);
    for (int i = 0; i < READERS; i++) {
        pthread_join(threads[i], NULL);
        expect_clean_record(&shared_court->witnesses[i]);
    }
}

static uint64_t stamp;
static int64_t stamp_ns;

static void convert_stamp(void)
{
    int64_t ns;

    assert_int_equal(fastclock_counter_to_realtime(&stamp, &ns, 1), 1);
    assert_int_equal(ns, stamp_ns);
}

PROCESS_TEST(a_counter_value_is_the_same_nanosecond_in_every_process_and_later)
{
    start_and_attach(NULL);
    do
        stamp = fastclock_counter();
    while (!fastclock_is_fast() ||
           !ring_read(fastclock_process_window.page.segment.ring, open_epoch_cycles(), stamp,
                      FASTCLOCK_REALTIME, &stamp_ns, NULL));
    sleep_ms(100);
    in_child(convert_stamp);

    /* Nor does it change with the daemon, or when the history grows beyond our mapping. */
    daemon_end(&host, SIGKILL);
    convert_stamp();
    assert_true(daemon_start(&host, "--history=10min"));
    convert_stamp();
}
