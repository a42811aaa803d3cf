/* A process whose clocks or memory change under the library, which is told nothing. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>

#include "common/offsets.h"
#include "fastclock/testing.h"
#include "process.h"

static void enter_time_namespace(const char *offsets)
{
    make_time_namespace(offsets);
    assert_int_equal(setns(open("/proc/self/ns/time_for_children", O_RDONLY), CLONE_NEWTIME), 0);
}

static void start_ticking(void)
{
    start_and_attach("--coarse-interval=1ms");
    while (!is_ticking())
        fastclock_monotonic_coarse_ns();
}

static void expect_kernels_coarse_time(void)
{
    const int64_t before_ns = kernel_ns(CLOCK_MONOTONIC_COARSE);
    const int64_t ns = fastclock_monotonic_coarse_ns();

    assert_between(ns, before_ns, kernel_ns(CLOCK_MONOTONIC));
}

PROCESS_TEST(the_first_read_after_a_lease_has_the_time_of_a_namespace_that_was_entered)
{
    start_and_attach(NULL);
    enter_time_namespace("monotonic -3 0\nboottime -3 0\n");
    sleep_ms(4000);
    const int64_t before_ns = kernel_ns(CLOCK_MONOTONIC), ns = fastclock_monotonic_ns();
    assert_between(ns, before_ns, kernel_ns(CLOCK_MONOTONIC));
    await_reason(FASTCLOCK_REASON_CLOCKS_DISAGREE);
}

PROCESS_TEST(the_first_coarse_read_after_a_lease_has_the_time_of_a_namespace_that_was_entered)
{
    start_ticking();
    enter_time_namespace("monotonic 1000 0\n");
    sleep_ms(1000);
    expect_kernels_coarse_time();
}

PROCESS_TEST(a_clock_that_was_put_back_a_little_is_waited_for)
{
    start_and_attach(NULL);
    int64_t last_ns = fastclock_monotonic_ns();
    enter_time_namespace("monotonic -1 700000000\n");
    for (const int64_t end_ns = last_ns + NS_PER_S; kernel_ns(CLOCK_MONOTONIC) < end_ns;) {
        const int64_t ns = fastclock_monotonic_ns();
        assert_true(ns >= last_ns);
        last_ns = ns;
    }
    assert_true(last_ns <= kernel_ns(CLOCK_MONOTONIC));
}

/* As a program does that moves its .bss to huge pages. */
static void replace_window_with_a_copy(void)
{
    const size_t bytes = FASTCLOCK_PAGE_BYTES;
    void *copy = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    memcpy(copy, &fastclock_process_window, sizeof(struct fastclock_segment));
    assert_true(mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                       &fastclock_process_window) != MAP_FAILED);
    assert_int_equal(mappings_of_segment(), 0);
    /* The copy's daemon must seem to have been silent for a second. */
    sleep_ms(1300);
}

PROCESS_TEST(a_window_that_was_copied_is_mapped_again_by_a_fine_read_or_by_attaching)
{
    start_ticking();
    replace_window_with_a_copy();
    fastclock_monotonic_ns();
    assert_int_equal(mappings_of_segment(), 1);
    replace_window_with_a_copy();
    fastclock_attach(0);
    assert_int_equal(mappings_of_segment(), 1);
    await_reason(FASTCLOCK_REASON_FAST);
}

PROCESS_TEST(an_endless_wait_does_not_wrap_the_tests_clock)
{
    fastclock_test_clock_start(5000, 1000);
    fastclock_test_clock_set_sync(FASTCLOCK_SYNC_UNKNOWN, 0);
    for (int wait = 0; wait < 2; wait++) {
        assert_false(fastclock_wait_until_past(6000, INT64_MAX));
        assert_int_equal(fastclock_realtime_ns(), INT64_MAX);
        assert_int_equal(fastclock_monotonic_ns(), INT64_MAX - 4000);
    }
}
