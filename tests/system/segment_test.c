/* Whatever is at the segment's path, a client tells the time and says what it found. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/segment_check.h"
#include "process.h"

static void put_file(const void *bytes, size_t size, size_t file_size)
{
    unlink(host.segment_path);
    const int descriptor = open(host.segment_path, O_WRONLY | O_CREAT, 0644);

    assert_int_equal(write(descriptor, bytes, size), size);
    assert_int_equal(ftruncate(descriptor, (off_t)file_size), 0);
    close(descriptor);
}

static void put_segment(const struct fastclock_segment *segment)
{
    put_file(segment, sizeof *segment, segment_bytes(segment->timeline.history_capacity));
}

static struct fastclock_segment a_real_segment(void)
{
    assert_true(daemon_start(&host, NULL));
    daemon_end(&host, SIGKILL);
    return daemon_segment(&host);
}

static void expect_refusal(enum fastclock_reason reason)
{
    expect_kernels_time();
    assert_string_equal(fastclock_reason_name(fastclock_attach(0)), fastclock_reason_name(reason));
    assert_false(fastclock_is_fast());
}

PROCESS_TEST(an_empty_variable_means_never)
{
    assert_true(daemon_start(&host, NULL));
    setenv("FASTCLOCK_SEGMENT", "", 1);
    expect_refusal(FASTCLOCK_REASON_DISABLED);
}

PROCESS_TEST(an_empty_file)
{
    put_file("", 0, 0);
    expect_refusal(FASTCLOCK_REASON_SEGMENT_SHORT);
}

PROCESS_TEST(a_short_segment)
{
    const struct fastclock_segment segment = a_real_segment();
    const size_t sizes[] = {1, 100, sizeof segment,
                            segment_bytes(segment.timeline.history_capacity) - 1};

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        put_file(&segment, sizeof segment, sizes[i]);
        expect_refusal(FASTCLOCK_REASON_SEGMENT_SHORT);
    }
}

PROCESS_TEST(random_bytes)
{
    uint64_t words[1024], random = 3;

    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = random_next(&random);
    put_file(words, sizeof words, sizeof words);
    expect_refusal(FASTCLOCK_REASON_SEGMENT_FOREIGN);
}

PROCESS_TEST(a_directory)
{
    assert_int_equal(mkdir(host.segment_path, 0755), 0);
    expect_refusal(FASTCLOCK_REASON_SEGMENT_NOT_A_FILE);
}

PROCESS_TEST(a_fifo)
{
    assert_int_equal(mkfifo(host.segment_path, 0644), 0);
    expect_refusal(FASTCLOCK_REASON_SEGMENT_NOT_A_FILE);
}

PROCESS_TEST(a_newer_major_version)
{
    struct fastclock_segment segment = a_real_segment();

    segment.major++;
    put_segment(&segment);
    expect_refusal(FASTCLOCK_REASON_SEGMENT_NEWER);
}

PROCESS_TEST(a_live_segment_that_others_can_write)
{
    assert_true(daemon_start(&host, NULL));
    kill(host.pid, SIGSTOP); /* or it would make the segment again */
    for (mode_t mode = 0646; mode <= 0664; mode += 0664 - 0646) {
        assert_int_equal(chmod(host.segment_path, mode), 0);
        expect_refusal(FASTCLOCK_REASON_SEGMENT_WRITABLE);
    }
}

/* The worst case: its slots cover the counter's present value. */
PROCESS_TEST(a_segment_from_another_boot)
{
    struct fastclock_segment segment = a_real_segment();

    segment.boot_id[0]++;
    segment.timeline.offset_ns[FASTCLOCK_REALTIME] -= NS_PER_S;
    for (int i = 0; i < FASTCLOCK_RING_SLOTS; i++) {
        struct fastclock_slot *slot = &segment.ring[i];
        slot->mult = segment.report.steady_mult;
        slot->base_ns[FASTCLOCK_MONOTONIC] = kernel_ns(CLOCK_MONOTONIC);
        slot->cycle_last = fastclock_counter();
        slot->sequence =
            slot->cycle_last + ((uint64_t)NS_PER_S << FASTCLOCK_SHIFT) / slot->mult / 2;
    }
    put_segment(&segment);
    expect_refusal(FASTCLOCK_REASON_CLOCKS_DISAGREE);

    /* A daemon replaces it, and the client moves over. */
    start_and_attach(NULL);
    expect_kernels_time();
}

/* A segment with this host's offsets, whose one slot is `off_ns` from the kernel and claims 50. */
static void put_line_that_is_off(int64_t off_ns)
{
    struct fastclock_segment segment = a_real_segment();
    const uint64_t cycles =
        ((uint64_t)NS_PER_S << FASTCLOCK_SHIFT) / segment.report.steady_mult / 2;
    int64_t before_ns, after_ns;
    uint64_t counter;

    do {
        before_ns = kernel_ns(CLOCK_MONOTONIC);
        counter = fastclock_counter();
        after_ns = kernel_ns(CLOCK_MONOTONIC);
    } while (after_ns - before_ns > 20 * NS_PER_US);
    for (int i = 0; i < FASTCLOCK_RING_SLOTS; i++)
        segment.ring[i] = (struct fastclock_slot){
            .sequence = counter + cycles,
            .cycle_last = counter,
            .mult = segment.report.steady_mult,
            .base_ns = {after_ns + off_ns},
            .error_ns = 50,
        };
    segment.timeline.floor_ns = 0;
    put_segment(&segment);
}

static void expect_status_to_see(int64_t off_ns)
{
    struct fastclock_status_info status;

    put_line_that_is_off(off_ns);
    await_reason(FASTCLOCK_REASON_FAST);
    fastclock_status(&status);
    /* The line's rate comes from a daemon that had only just started. */
    assert_between(status.distance_ns, off_ns - NS_PER_MS, off_ns + NS_PER_MS);
    assert_between(status.error_bound_ns, 4 * NS_PER_MS, 7 * NS_PER_MS);
}

PROCESS_TEST(status_measures_a_line_that_is_ahead_whatever_the_daemon_claims)
{
    expect_status_to_see(5 * NS_PER_MS);
}

PROCESS_TEST(status_measures_a_line_that_is_behind_whatever_the_daemon_claims)
{
    expect_status_to_see(-5 * NS_PER_MS);
}
