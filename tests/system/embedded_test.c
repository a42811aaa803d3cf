/* The embedded clock: its time, how it gives way to a daemon, and that it leaves its program alone.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "filter.h"
#include "process.h"
#include "witness.h"

#define CLOSE_RANGE_CALL 436

static int entries_of(const char *path)
{
    DIR *folder = opendir(path);
    int count = -2;

    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* A thread that has been joined can stay listed for a moment. */
static void await_threads(int count)
{
    for (int waited_ms = 0; entries_of("/proc/self/task") != count && waited_ms < 10000;
         waited_ms++)
        sleep_ms(1);
    assert_int_equal(entries_of("/proc/self/task"), count);
}

static bool converts(uint64_t counter)
{
    int64_t ns;

    return fastclock_counter_to_realtime(&counter, &ns, 1) == 1 &&
           llabs(ns - kernel_ns(CLOCK_REALTIME)) < 100 * NS_PER_S;
}

/* A busy machine can make any clock miss an epoch, so this finds a value that lay in one. */
static uint64_t fast_counter_value(void)
{
    for (;; sleep_ms(1)) {
        await_reason(FASTCLOCK_REASON_FAST);

        const uint64_t counter = fastclock_counter();
        if (converts(counter))
            return counter;
    }
}

static bool should_stop;

static void *read_until_stopped(void *pause_ms)
{
    for (int64_t last_ns = 0; !FASTCLOCK_LOAD(should_stop);) {
        const int64_t before_ns = kernel_ns(CLOCK_MONOTONIC), ns = fastclock_monotonic_ns();
        assert_true(ns >= last_ns);
        assert_between(ns, before_ns - NS_PER_MS, kernel_ns(CLOCK_MONOTONIC) + NS_PER_MS);
        last_ns = ns;
        if (pause_ms)
            sleep_ms(1);
    }
    return NULL;
}

static pthread_t start_reading(bool pauses)
{
    pthread_t thread;

    assert_int_equal(pthread_create(&thread, NULL, read_until_stopped, pauses ? &host : NULL), 0);
    return thread;
}

static void stop_reading(pthread_t thread)
{
    FASTCLOCK_STORE(should_stop, true);
    pthread_join(thread, NULL);
}

PROCESS_TEST(without_the_call_no_thread_starts)
{
    expect_kernels_time();
    assert_false(fastclock_is_embedded());
    assert_int_equal(entries_of("/proc/self/task"), 1);
}

PROCESS_TEST(one_call_gives_the_kernels_time_fast_and_conversion_but_no_true_time)
{
    struct fastclock_status_info status;

    embed_and_wait();
    expect_kernels_time();
    fastclock_status(&status);
    assert_contains(status.detail, "embedded");

    const uint64_t counter = fast_counter_value();
    sleep_ms(300);
    assert_true(converts(counter));
    assert_int_equal(fastclock_true_time(&(struct fastclock_interval){0}), FASTCLOCK_SYNC_UNKNOWN);
}

static void *embed_many_times(void *unused)
{
    for (int call = 0; call < 50; call++)
        assert_int_equal(fastclock_embed(), FASTCLOCK_REASON_FAST);
    return unused;
}

PROCESS_TEST(many_calls_from_many_threads_start_one_thread_and_take_no_descriptor)
{
    const int descriptors = entries_of("/proc/self/fd");
    pthread_t threads[8];

    need_counter_clocksource();
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, embed_many_times, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    await_reason(FASTCLOCK_REASON_FAST);
    await_threads(2);
    assert_int_equal(entries_of("/proc/self/fd"), descriptors);
}

PROCESS_TEST(beside_a_daemon_no_thread_starts)
{
    assert_true(daemon_start(&host, "--epoch=100ms"));
    assert_int_equal(fastclock_embed(), FASTCLOCK_REASON_FAST);
    assert_false(fastclock_is_embedded());
    assert_int_equal(entries_of("/proc/self/task"), 1);
    await_reason(FASTCLOCK_REASON_FAST);
}

PROCESS_TEST(a_daemons_counter_off_is_obeyed_whether_it_comes_later_or_first)
{
    embed_and_wait();
    daemon_spawn(&host, "--counter=off");
    await_reason(FASTCLOCK_REASON_COUNTER_OFF);
    await_threads(1);
    assert_int_equal(fastclock_embed(), FASTCLOCK_REASON_COUNTER_OFF);
    assert_int_equal(entries_of("/proc/self/task"), 1);
}

PROCESS_TEST(after_a_daemons_death_it_takes_another_call_and_the_dead_segment_does_not_displace_it)
{
    start_and_attach(NULL);

    const pthread_t reader = start_reading(false);
    assert_int_equal(fastclock_embed(), FASTCLOCK_REASON_FAST);
    daemon_end(&host, SIGKILL);
    sleep_ms(1200);
    await_reason(FASTCLOCK_REASON_DAEMON_SILENT);
    embed_and_wait();
    fastclock_attach(0);
    assert_true(fastclock_is_embedded());
    await_reason(FASTCLOCK_REASON_FAST);
    stop_reading(reader);
}

#ifdef TAKES_A_MINUTE
PROCESS_TEST(a_daemon_takes_over_after_a_minute_and_earlier_counter_values_still_convert)
{
    embed_and_wait();

    const pthread_t reader = start_reading(true);
    assert_true(daemon_start(&host, "--epoch=100ms"));
    sleep_ms(5000);

    const uint64_t counter = fast_counter_value();
    sleep_ms(50000);
    assert_true(fastclock_is_embedded());
    for (int waited_s = 0; fastclock_is_embedded() && waited_s < 200; waited_s++)
        sleep_ms(1000);
    assert_false(fastclock_is_embedded());
    await_reason(FASTCLOCK_REASON_FAST);
    assert_true(converts(counter));
    stop_reading(reader);
    await_threads(1);
    assert_true(mappings_of_segment() > 0);
}
#endif

PROCESS_TEST(an_empty_path_turns_it_off)
{
    setenv("FASTCLOCK_SEGMENT", "", 1);
    assert_int_equal(fastclock_embed(), FASTCLOCK_REASON_DISABLED);
    assert_int_equal(entries_of("/proc/self/task"), 1);
}

PROCESS_TEST(attaching_with_no_retry_ends_the_thread_for_good)
{
    embed_and_wait();

    const uint64_t counter = fast_counter_value();
    fastclock_attach(FASTCLOCK_ATTACH_NO_RETRY);
    assert_false(fastclock_is_embedded());
    await_threads(1);
    assert_true(filter_system_call(SYS_openat, SECCOMP_RET_KILL_PROCESS));
    sleep_ms(100);
    assert_int_equal(fastclock_embed(), FASTCLOCK_REASON_NO_RETRY);
    expect_kernels_time();
    assert_true(converts(counter));
}

/* The thread would take the signal, since this one has blocked it. */
PROCESS_TEST(the_thread_takes_no_signal_and_the_callers_mask_stays)
{
    sigset_t signals;

    embed_and_wait();
    pthread_sigmask(SIG_BLOCK, NULL, &signals);
    assert_false(sigismember(&signals, SIGTERM));
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    kill(getpid(), SIGTERM);
    sleep_ms(100);
    assert_int_equal(sigtimedwait(&signals, NULL, &(struct timespec){0}), SIGTERM);
}

static void close_and_reuse_descriptors(void)
{
    int ends[2];
    char byte = 0;

    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    embed_and_wait();
    /* The thread has kept no copy of the writing end. */
    close(ends[1]);
    assert_int_equal(read(ends[0], &byte, 1), 0);
    for (int descriptor = 3; descriptor < 64; descriptor++)
        close(descriptor);
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    assert_int_equal(write(ends[1], "x", 1), 1);
    for (int descriptor = 5; descriptor < 64; descriptor++)
        assert_int_equal(dup(ends[0]), descriptor);
    sleep_ms(1300);
    await_reason(FASTCLOCK_REASON_FAST);
    assert_int_equal(read(ends[0], &byte, 1), 1);
}

PROCESS_TEST(the_program_can_close_and_reuse_every_descriptor)
{
    close_and_reuse_descriptors();
}

PROCESS_TEST(the_program_can_close_and_reuse_every_descriptor_before_linux_5_9)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){1024, 1024});
    assert_true(filter_system_call(CLOSE_RANGE_CALL, SECCOMP_RET_ERRNO | ENOSYS));
    if (unshare(0) == 0)
        close_and_reuse_descriptors();
    else
        assert_int_equal(fastclock_embed(), FASTCLOCK_REASON_NO_RESOURCES);
}

static void expect_no_resources(void)
{
    errno = EDOM;
    assert_int_equal(fastclock_embed(), FASTCLOCK_REASON_NO_RESOURCES);
    assert_int_equal(errno, EDOM);
    assert_false(fastclock_is_embedded());
    expect_kernels_time();
}

PROCESS_TEST(the_thread_does_not_start_if_it_would_have_to_share_the_programs_descriptors)
{
    need_counter_clocksource();
    assert_true(filter_system_call(CLOSE_RANGE_CALL, SECCOMP_RET_ERRNO | ENOSYS));
    assert_true(filter_system_call(SYS_unshare, SECCOMP_RET_ERRNO | EPERM));
    expect_no_resources();
}

PROCESS_TEST(with_no_thread_to_be_had_reads_use_the_kernels_clock)
{
    need_counter_clocksource();
    assert_true(filter_system_call(SYS_clone, SECCOMP_RET_ERRNO | EAGAIN));
    assert_true(filter_system_call(435 /* clone3 */, SECCOMP_RET_ERRNO | EAGAIN));
    expect_no_resources();
}

PROCESS_TEST(with_no_descriptor_to_be_had_it_starts_at_a_later_call)
{
    struct rlimit limit;

    need_counter_clocksource();
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    expect_no_resources();
    setrlimit(RLIMIT_NOFILE, &limit);
    embed_and_wait();
}

PROCESS_TEST(forked_children_share_their_parents_clock_and_never_go_back)
{
    struct court *court = court_open();
    pid_t pids[3];

    embed_and_wait();
    court_call(court, COUNT_OF(pids), 1, pids);
    sleep_ms(1000);

    const struct witness total = court_adjourn(court, COUNT_OF(pids), pids);
    assert_int_equal(total.steps_back, 0);
    assert_true(total.fast_reads > 0);
}

/* Runs `body` in a child whose parent has embedded the clock, and then exits. */
static void in_orphan(void (*body)(void))
{
    int status = -1;

    need_counter_clocksource();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (fork() == 0) {
        embed_and_wait();
        if (fork() == 0)
            body();
        _exit(EXIT_SUCCESS);
    }
    for (int child = 0; child < 2; child++) {
        assert_true(wait(&status) > 0);
        assert_int_equal(status, 0);
    }
}

static void outlive_the_parent(void)
{
    const pthread_t reader = start_reading(false);

    sleep_ms(1300);
    assert_false(fastclock_is_fast() || fastclock_is_embedded());
    embed_and_wait();
    stop_reading(reader);
}

PROCESS_TEST(a_child_whose_parent_exits_has_the_kernels_time_until_it_calls_again)
{
    in_orphan(outlive_the_parent);
}

static void embed_beside_the_parent(void)
{
    assert_true(fastclock_is_embedded());
    assert_int_equal(entries_of("/proc/self/task"), 1);

    const pthread_t reader = start_reading(false);
    embed_and_wait();
    stop_reading(reader);
    await_threads(2);
}

static void run_a_shell(void)
{
    execl("/bin/sh", "sh", "-c",
          "! grep -q /dev/zero /proc/$$/maps && ! ls -l /proc/$$/fd | grep -q "
          "'timerfd\\|clocksource'",
          NULL);
    _exit(EXIT_FAILURE);
}

PROCESS_TEST(a_child_can_start_a_thread_of_its_own_or_exec_with_nothing_of_ours)
{
    embed_and_wait();
    in_child(embed_beside_the_parent);
    in_child(run_a_shell);
    await_reason(FASTCLOCK_REASON_FAST);
}

static void embed_in_own_time(void)
{
    expect_kernels_time();
    embed_and_wait();
    expect_kernels_time();
}

PROCESS_TEST(in_a_time_namespace_it_is_fast_though_the_hosts_daemon_cannot_serve)
{
    assert_true(daemon_start(&host, NULL));
    make_time_namespace("monotonic 1000 0\nboottime 5000 0\n");
    in_child(embed_in_own_time);
}

PROCESS_TEST(the_thread_needs_no_proc_or_sys_once_started_and_does_not_start_without_sys)
{
    need_namespaces();
    assert_int_equal(unshare(CLONE_NEWUSER), 0);
    embed_and_wait();
    assert_int_equal(chroot(host.directory), 0);
    sleep_ms(1300);
    await_reason(FASTCLOCK_REASON_FAST);
    if (fork() == 0)
        _exit(fastclock_embed());

    int status = 0;
    wait(&status);
    assert_int_equal(WEXITSTATUS(status), FASTCLOCK_REASON_COUNTER_UNFIT);
}

/* The stale file is what a read would otherwise move to, after a second of silence. */
PROCESS_TEST(after_sigstop_the_time_is_right_at_once_and_still_embedded)
{
    assert_true(daemon_start(&host, NULL));
    daemon_end(&host, SIGTERM);
    embed_and_wait();

    const pthread_t reader = start_reading(false);
    const pid_t parent = getpid();
    if (fork() == 0) {
        kill(parent, SIGSTOP);
        sleep_ms(1300);
        _exit(kill(parent, SIGCONT));
    }
    wait(NULL);
    await_reason(FASTCLOCK_REASON_FAST);
    assert_true(fastclock_is_embedded());
    stop_reading(reader);
}

static void exit_while_another_thread_reads(void)
{
    embed_and_wait();
    start_reading(false);
    exit(EXIT_SUCCESS);
}

/* Before LeakSanitizer would look for what only the main thread pointed to. */
static void exit_at_once(void)
{
    _exit(EXIT_SUCCESS);
}

static void end_the_main_thread(void)
{
    atexit(exit_at_once);
    embed_and_wait();
    pthread_exit(NULL);
}

PROCESS_TEST(the_program_ends_by_exit_while_a_thread_reads_or_by_pthread_exit)
{
    fflush(NULL);
    in_child(exit_while_another_thread_reads);
    in_child(end_the_main_thread);
}

static void *load_plugin(int64_t (**embeds)(void))
{
    char path[4096];

    snprintf(path, sizeof path, "%s/tests/system/libembedding_plugin.so", getenv("BUILD"));

    void *plugin = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    assert_non_null(plugin);
    memcpy(embeds, &(void *){dlsym(plugin, "plugin_embeds")}, sizeof *embeds);
    return plugin;
}

PROCESS_TEST(a_plugins_copy_has_a_thread_of_its_own_which_ends_at_dlclose)
{
    int64_t (*embeds)(void), ns = 0;

    need_counter_clocksource();
    for (int round = 0; round < 6; round++) {
        void *plugin = load_plugin(&embeds);
        /* Every other time, it is unloaded while its thread is starting. */
        for (int waited_ms = 0; (ns = embeds()) == 0 && round % 2 && waited_ms < 10000; waited_ms++)
            sleep_ms(1);
        assert_true(round % 2 == 0 || llabs(ns - kernel_ns(CLOCK_MONOTONIC)) < NS_PER_S);
        assert_int_equal(fastclock_is_embedded(), round > 0);
        embed_and_wait();
        await_threads(3);
        dlclose(plugin);
#ifdef __GLIBC__ /* musl unloads nothing */
        await_threads(2);
#endif
    }
    expect_kernels_time();
}
