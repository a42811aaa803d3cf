/* A segment that is deleted and made again, under running clients. */
#include <fcntl.h>
#include <sys/stat.h>

#include "process.h"

#define STAMPS 100

static int64_t last_ns, last_coarse_ns, last_wall_coarse_ns;

static void read_in_order(void)
{
    const int64_t ns = fastclock_monotonic_ns(), coarse_ns = fastclock_monotonic_coarse_ns();
    const int64_t wall_coarse_ns = fastclock_realtime_coarse_ns();

    assert_true(ns >= last_ns && coarse_ns >= last_coarse_ns);
    assert_true(wall_coarse_ns >= last_wall_coarse_ns);
    last_ns = ns, last_coarse_ns = coarse_ns, last_wall_coarse_ns = wall_coarse_ns;
}

static void replace_daemon_and_segment(const char *flag)
{
    daemon_end(&host, SIGKILL);
    unlink(host.segment_path);
    daemon_spawn(&host, flag);
}

static bool shows_present_daemon(void)
{
    return fastclock_process_window.page.segment.report.pid == host.pid;
}

static void change_over_many_times(const char *flag, int times)
{
    int64_t mapped_kib = 0;

    host.standing_flag = "--coarse-interval=1ms";
    for (int life = 0; life < times; life++) {
        replace_daemon_and_segment(flag);
        /* Attaching looks at once, where a read would wait its turn. */
        while (!shows_present_daemon() || !is_ticking()) {
            fastclock_attach(0);
            read_in_order();
        }
        fastclock_counter_to_realtime(&(uint64_t){fastclock_counter()}, &(int64_t){0}, 1);
        if (life == 3)
            mapped_kib = process_figure(getpid(), "status", "VmSize:");
    }
    assert_between(process_figure(getpid(), "status", "VmSize:"), 0, mapped_kib + 256);
    assert_between(mappings_of_segment(), 1, 2);
}

PROCESS_TEST(no_clock_goes_back_and_no_deleted_file_is_kept)
{
    change_over_many_times("--epoch=2ms", 120);
}

PROCESS_TEST(no_clock_goes_back_and_no_deleted_file_is_kept_with_the_counter_off)
{
    change_over_many_times("--counter=off", 40);
}

static ino_t inode_of_segment(void)
{
    struct stat file;

    return stat(host.segment_path, &file) == 0 ? file.st_ino : 0;
}

PROCESS_TEST(reads_alone_find_the_new_segment)
{
    start_and_attach(NULL);
    replace_daemon_and_segment(NULL);
    while (!shows_present_daemon() || !open_epoch_cycles())
        read_in_order();
    expect_kernels_time();
}

/* Returns once the old segment's slots have run out. */
static void delete_under_daemon(void)
{
    unlink(host.segment_path);
    while (inode_of_segment() == 0)
        sleep_ms(10);
    sleep_ms(250);
    assert_true(daemon_await_live(&host));
}

PROCESS_TEST(an_idle_clients_next_status_is_about_the_new_segment)
{
    struct fastclock_status_info status;

    start_and_attach("--epoch=100ms");
    delete_under_daemon();
    fastclock_status(&status);
    assert_true(shows_present_daemon());
    /* A busy machine may have made the daemon miss this epoch. */
    assert_true(status.reason == FASTCLOCK_REASON_FAST ||
                status.reason == FASTCLOCK_REASON_CALIBRATING);
}

PROCESS_TEST(a_clients_next_conversion_has_the_values_from_before_and_after)
{
    uint64_t counters[STAMPS];
    int64_t ns[STAMPS];

    start_and_attach("--epoch=100ms");
    for (int i = 0; i < STAMPS; i++) {
        if (i == STAMPS / 2)
            delete_under_daemon();
        if (i % (STAMPS / 2) == 0)
            assert_true(daemon_await_live(&host));
        counters[i] = fastclock_counter();
    }
    assert_int_equal(fastclock_counter_to_realtime(counters, ns, STAMPS), STAMPS);
}

static void overwrite_and_read_on(int byte)
{
    uint8_t bytes[8192];
    const int descriptor = open(host.segment_path, O_WRONLY | O_CLOEXEC);

    memset(bytes, byte, sizeof bytes);
    do
        read_in_order();
    while (!is_ticking() || !open_epoch_cycles());
    /* Other bytes than zeros go over the header alone, since no reader survives them in a slot. */
    assert_true(write(descriptor, bytes, byte == 0 ? sizeof bytes : 32) > 0);
    close(descriptor);
    for (const int64_t end_ns = last_ns + 600 * NS_PER_MS; last_ns < end_ns;) {
        read_in_order();
        assert_between(later_of(last_ns, last_coarse_ns) - kernel_ns(CLOCK_MONOTONIC), INT64_MIN,
                       NS_PER_MS);
        assert_between(later_of(fastclock_realtime_ns(), last_wall_coarse_ns), 0,
                       kernel_ns(CLOCK_REALTIME) + NS_PER_S / 10);
    }
    await_reason(FASTCLOCK_REASON_FAST);
}

PROCESS_TEST(no_clock_leaps_when_the_segment_is_zeroed_or_its_header_overwritten)
{
    start_and_attach("--coarse-interval=1ms");
    overwrite_and_read_on(0);
    overwrite_and_read_on('x');
}
