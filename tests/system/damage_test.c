/* The daemon, when its file is overwritten or truncated under it. No client is attached meanwhile,
 * since a truncation can kill one. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/segment_check.h"
#include "process.h"

#define ROUNDS 12
#define PATIENCE_MS 20000

static uint64_t seed = 1;
static int descriptor;
static uint32_t capacity;

static void start(void)
{
    host.standing_flag = "--coarse-interval=1ms";
    assert_true(daemon_start(&host, "--history=1s"));
    capacity = daemon_segment(&host).timeline.history_capacity;
}

static void overwrite(int64_t offset, int64_t bytes, bool with_zeros)
{
    uint8_t noise[8192];

    for (int64_t i = 0; i < bytes; i++)
        noise[i] = with_zeros ? 0 : (uint8_t)random_between(&seed, 0, 255);
    assert_int_equal(pwrite(descriptor, noise, (size_t)bytes, offset), bytes);
}

static void await_new_file(void)
{
    struct stat file;

    for (int waited_ms = 0; fstat(descriptor, &file) == 0 && file.st_nlink > 0; waited_ms++) {
        assert_true(waited_ms < PATIENCE_MS);
        assert_int_equal(waitpid(host.pid, NULL, WNOHANG), 0);
        sleep_ms(1);
    }
}

static void become_fast(void)
{
    await_reason(FASTCLOCK_REASON_FAST);
    expect_kernels_time();
}

static void in_each_round(void (*damage)(int round))
{
    start();
    for (int round = 0; round < ROUNDS; round++) {
        struct stat file;

        descriptor = open(host.segment_path, O_RDWR | O_CLOEXEC);
        damage(round);
        close(descriptor);
        in_child(become_fast);
        assert_int_equal(waitpid(host.pid, NULL, WNOHANG), 0);
        assert_int_equal(daemon_segment(&host).timeline.history_capacity, capacity);
        assert_int_equal(stat(host.segment_path, &file), 0);
        assert_int_equal(file.st_size, segment_bytes(HISTORY_MAX_CAPACITY));
    }
}

static void damage_header(int round)
{
    const int64_t fields[] = {
        offsetof(struct fastclock_segment, magic), offsetof(struct fastclock_segment, major),
        offsetof(struct fastclock_segment, minor), offsetof(struct fastclock_segment, boot_id),
        offsetof(struct fastclock_segment, timeline.history_capacity)};

    /* Each field alone, and then from each field on. */
    overwrite(fields[round % 5], round < 5 ? 4 : random_between(&seed, 4, 8192), round % 2);
    await_new_file();
}

PROCESS_TEST(the_daemon_makes_the_segment_again_when_any_field_of_the_header_is_overwritten)
{
    in_each_round(damage_header);
}

static void damage_the_rest(int round)
{
    const int64_t first = offsetof(struct fastclock_segment, timeline.history_epoch_shift);

    for (int time = 0; time < 60; time++, sleep_ms(1))
        overwrite(random_between(&seed, first, time % 2 ? 400 : 8192),
                  random_between(&seed, 1, time % 3 ? 16 : 4096), round % 3 == 0);
    sleep_ms(100);
}

PROCESS_TEST(the_daemon_lives_through_any_bytes_after_the_header_and_serves_again)
{
    in_each_round(damage_the_rest);
}

static void change_size(int round)
{
    const int64_t used = (int64_t)segment_bytes(capacity);
    const int64_t sizes[] = {0,        random_between(&seed, 1, 4095),
                             4096,     random_between(&seed, 4097, used),
                             used + 1, 2 * (int64_t)segment_bytes(HISTORY_MAX_CAPACITY)};
    struct fastclock_segment left = {0};

    assert_int_equal(ftruncate(descriptor, sizes[round % 6]), 0);
    await_new_file();
    /* Readers of a first page that survives must not wait for a tick that never comes. */
    assert_true(pread(descriptor, &left, sizeof left, 0) >= 0);
    assert_int_equal(left.coarse.owner, 0);
}

PROCESS_TEST(the_daemon_makes_the_segment_again_when_its_size_is_changed)
{
    in_each_round(change_size);
}

/* The size is then right again, but the daemon's mapping is no longer of the file. */
PROCESS_TEST(the_daemon_makes_the_segment_again_when_it_was_cut_short_for_a_moment)
{
    start();
    descriptor = open(host.segment_path, O_RDWR | O_CLOEXEC);
    assert_int_equal(ftruncate(descriptor, sizeof(struct fastclock_segment)), 0);
    for (const int64_t floor_ns = daemon_segment(&host).timeline.floor_ns + 50 * NS_PER_MS;
         daemon_segment(&host).timeline.floor_ns < floor_ns;)
        sleep_ms(1);
    assert_int_equal(ftruncate(descriptor, (off_t)segment_bytes(HISTORY_MAX_CAPACITY)), 0);
    await_new_file();
    become_fast();
}
