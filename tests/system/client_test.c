/* The library, in processes that make its life hard. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "client/process.h"
#include "filter.h"
#include "process.h"

#define THREADS 16

static pthread_barrier_t barrier;

static void *read_together(void *unused)
{
    pthread_barrier_wait(&barrier);
    expect_kernels_time();
    fastclock_attach(0);
    return unused;
}

static void first_call_from_many_threads(void)
{
    const int lowest_free = dup(STDIN_FILENO);
    pthread_t threads[THREADS];

    close(lowest_free);
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_together, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    await_reason(FASTCLOCK_REASON_FAST);
    assert_int_equal(mappings_of_segment(), 1);
    assert_int_equal(dup(STDIN_FILENO), lowest_free);
}

PROCESS_TEST(many_threads_at_once_leave_one_mapping_and_no_descriptor)
{
    assert_true(daemon_start(&host, NULL));
    for (int process = 0; process < 20; process++)
        in_child(first_call_from_many_threads);
}

static volatile int handled;

static void read_in_handler(int number)
{
    (void)number;
    expect_kernels_time();
    handled++;
}

PROCESS_TEST(the_first_call_and_any_other_can_come_from_a_signal_handler)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    timer_t timer;

    assert_true(daemon_start(&host, NULL));
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = read_in_handler, .sa_flags = SA_RESTART},
              NULL);
    raise(SIGUSR1);
    assert_int_equal(mappings_of_segment(), 1);

    /* Now they interrupt the slow path itself. */
    daemon_end(&host, SIGKILL);
    assert_int_equal(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    timer_settime(timer, 0, &(struct itimerspec){{0, 200000}, {0, 200000}}, NULL);
    while (handled < 1000) {
        fastclock_attach(0);
        expect_kernels_time();
    }
}

static void read_fast(void)
{
    await_reason(FASTCLOCK_REASON_FAST);
    expect_kernels_time();
    assert_int_equal(mappings_of_segment(), 1);
}

PROCESS_TEST(a_forked_child_is_fast_whether_or_not_its_parent_had_read)
{
    assert_true(daemon_start(&host, NULL));
    in_child(read_fast);
    read_fast();
    in_child(read_fast);
}

static void run_out_of(unsigned short resource)
{
    struct rlimit usual;

    assert_true(daemon_start(&host, NULL));
    getrlimit(resource, &usual);
    assert_int_equal(setrlimit(resource, &(struct rlimit){0, usual.rlim_max}), 0);
    errno = EDOM;
    expect_kernels_time();
    const enum fastclock_reason reason = fastclock_attach(0);
    const int errno_after = errno;
    setrlimit(resource, &usual);

    assert_int_equal(reason, FASTCLOCK_REASON_NO_RESOURCES);
    assert_int_equal(errno_after, EDOM);
    await_reason(FASTCLOCK_REASON_FAST);
}

PROCESS_TEST(out_of_descriptors)
{
    run_out_of(RLIMIT_NOFILE);
}

PROCESS_TEST(out_of_address_space)
{
    run_out_of(RLIMIT_AS);
}

PROCESS_TEST(loaded_and_unloaded_with_dlopen)
{
    assert_true(daemon_start(&host, NULL));
    for (int load = 0; load < 50; load++) {
        void *library = dlopen(getenv("FASTCLOCK_LIBRARY"), RTLD_NOW);
        assert_non_null(library);
        int64_t (*realtime_ns)(void) = (int64_t(*)(void))dlsym(library, "fastclock_realtime_ns");
        const int64_t before_ns = kernel_ns(CLOCK_REALTIME), ns = realtime_ns();
        assert_between(ns, before_ns - NS_PER_MS, kernel_ns(CLOCK_REALTIME) + NS_PER_MS);
        assert_int_equal(dlclose(library), 0);
    }
    assert_int_equal(mappings_of_segment(), 1);
    in_child(expect_kernels_time); /* its fork handler is still there to call */
}

static uint64_t fast_counter;

static void convert_it(void)
{
    int64_t ns;

    assert_int_equal(fastclock_counter_to_realtime(&fast_counter, &ns, 1), 1);
}

/* The lock is set by hand, since no fork can be timed to fall inside another thread's mmap. */
PROCESS_TEST(a_child_maps_the_history_though_another_thread_was_mapping_at_the_fork)
{
    start_and_attach(NULL);
    /* In the same epoch as a fast read, so that the history has the value. */
    do
        fast_counter = fastclock_counter_ordered();
    while (!fastclock_is_fast() ||
           (fast_counter ^ fastclock_counter_ordered()) >= open_epoch_cycles());
    fastclock_process_reader.is_mapping = true;
    in_child(convert_it);
}

static void read_namespaces_time(void)
{
    for (int round = 0; round < 30; round++, sleep_ms(10)) {
        expect_kernels_time();
        assert_false(fastclock_is_fast());
        const int64_t before_ns = kernel_ns(CLOCK_MONOTONIC_COARSE),
                      ns = fastclock_monotonic_coarse_ns();
        assert_between(ns, before_ns, kernel_ns(CLOCK_MONOTONIC_COARSE));
    }
    await_reason(FASTCLOCK_REASON_CLOCKS_DISAGREE);
}

PROCESS_TEST(a_time_namespace_gets_its_own_time_though_its_offset_is_a_microsecond)
{
    assert_true(daemon_start(&host, NULL));
    make_time_namespace("monotonic 0 1000\n");
    in_child(read_namespaces_time);
}

PROCESS_TEST(a_time_namespace_that_moves_only_boottime_gets_its_own_time)
{
    assert_true(daemon_start(&host, NULL));
    make_time_namespace("boottime 1000 0\n");
    in_child(read_namespaces_time);
}

PROCESS_TEST(a_child_forked_into_a_time_namespace_after_attaching_gets_its_own_time)
{
    start_and_attach("--coarse-interval=1ms");
    while (!is_ticking())
        fastclock_monotonic_coarse_ns();
    make_time_namespace("monotonic -3 0\nboottime 1000 0\n");
    in_child(read_namespaces_time);
    read_fast();
}

PROCESS_TEST(a_user_namespace_with_no_proc_and_an_unknown_owner_is_fast)
{
    struct stat file;

    assert_true(daemon_start(&host, NULL));
    need_namespaces();
    assert_int_equal(unshare(CLONE_NEWUSER), 0);
    assert_int_equal(chroot(host.directory), 0);
    setenv("FASTCLOCK_SEGMENT", "/clock", 1);
    assert_int_equal(stat("/clock", &file), 0);
    assert_int_equal(file.st_uid, 65534);
    await_reason(FASTCLOCK_REASON_FAST);
}

static void forbid_openat(void)
{
    fastclock_attach(FASTCLOCK_ATTACH_NO_RETRY);
    assert_true(filter_system_call(SYS_openat, SECCOMP_RET_KILL_PROCESS));
}

static void use_every_call_for_half_a_second(void)
{
    struct fastclock_snapshot snapshot = {0};

    for (int round = 0; round < 50; round++, sleep_ms(10)) {
        const uint64_t counter = fastclock_counter();
        int64_t ns;
        expect_kernels_time();
        fastclock_realtime_coarse_ns();
        fastclock_snapshot_refresh(&snapshot);
        fastclock_counter_to_realtime(&counter, &ns, 1);
    }
}

PROCESS_TEST(a_sandbox_with_no_daemon_lives)
{
    forbid_openat();
    use_every_call_for_half_a_second();
}

PROCESS_TEST(a_sandbox_outlives_its_daemon)
{
    start_and_attach(NULL);
    forbid_openat();
    await_reason(FASTCLOCK_REASON_FAST);
    daemon_end(&host, SIGKILL);
    use_every_call_for_half_a_second();
}

PROCESS_TEST(where_fastclock_is_not_installed_only_the_first_call_opens_anything)
{
    assert_int_equal(rmdir(host.directory), 0);
    fastclock_realtime_ns();
    assert_true(filter_system_call(SYS_openat, SECCOMP_RET_KILL_PROCESS));
    use_every_call_for_half_a_second();
}

PROCESS_TEST(a_folder_that_comes_after_the_first_call_is_found_by_attach_alone)
{
    assert_int_equal(rmdir(host.directory), 0);
    fastclock_realtime_ns();
    assert_int_equal(mkdir(host.directory, 0755), 0);
    assert_true(daemon_start(&host, NULL));
    sleep_ms(400);
    assert_false(fastclock_is_fast());
    daemon_end(&host, SIGTERM);
    assert_int_equal(unlink(host.segment_path), 0);
    /* Having seen the folder, the library goes on looking for a daemon by itself. */
    assert_int_equal(fastclock_attach(0), FASTCLOCK_REASON_SEGMENT_MISSING);
    assert_true(daemon_start(&host, NULL));
    while (!fastclock_is_fast())
        sleep_ms(1);
}

/* Returns whether the reads of that long looked for the segment. */
static bool reads_look_within(int64_t ms)
{
    const int64_t tried_ns = fastclock_process_reader.attach_tried_ns;

    for (const int64_t end_ns = kernel_ns(CLOCK_MONOTONIC) + ms * NS_PER_MS;
         kernel_ns(CLOCK_MONOTONIC) < end_ns; sleep_ms(1))
        fastclock_realtime_ns();
    return fastclock_process_reader.attach_tried_ns != tried_ns;
}

PROCESS_TEST(a_read_looks_for_another_segment_only_after_a_second_of_silence)
{
    start_and_attach(NULL);
    kill(host.pid, SIGSTOP);
    assert_true(!reads_look_within(400) ||
                kernel_ns(CLOCK_MONOTONIC) - daemon_segment(&host).report.heartbeat_ns > NS_PER_S);
    assert_true(reads_look_within(1200));
}

static void *read_with_cancellation_pending(void *returned)
{
    pthread_cancel(pthread_self());
    fastclock_realtime_ns();
    *(bool *)returned = true;
    return NULL;
}

PROCESS_TEST(the_first_call_is_no_cancellation_point)
{
    bool returned = false;
    pthread_t thread;

    assert_true(daemon_start(&host, NULL));
    assert_int_equal(pthread_create(&thread, NULL, read_with_cancellation_pending, &returned), 0);
    pthread_join(thread, NULL);
    assert_true(returned);
    assert_int_equal(mappings_of_segment(), 1);
}

PROCESS_TEST(a_client_cannot_make_its_mapping_writable)
{
    start_and_attach(NULL);
    assert_int_equal(mprotect(&fastclock_process_window, 1, PROT_READ | PROT_WRITE), -1);
    assert_int_equal(errno, EACCES);
}

static void load_and_unload_plugin(const char *function, int times)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/tests/system/libplugin.so", getenv("BUILD"));
    while (times-- > 0) {
        void *plugin = dlopen(path, RTLD_NOW);
        assert_non_null(plugin);
        while (!((bool (*)(void))dlsym(plugin, function))())
            sleep_ms(1);
        assert_int_equal(dlclose(plugin), 0);
    }
}

PROCESS_TEST(a_plugin_with_the_static_library_leaves_no_mapping_behind)
{
    assert_true(daemon_start(&host, NULL));
    load_and_unload_plugin("plugin_reads", 200);
    assert_between(mappings_of_segment(), 0, 1); /* musl never unloads */
    load_and_unload_plugin("plugin_converts", 200);
    assert_between(mappings_of_segment(), 0, 2);
    in_child(expect_kernels_time); /* nor a fork handler */
}

static void expect_present_to_convert(void)
{
    int64_t ns = 0;

    for (int tries = 0; tries < 2000; tries++, sleep_ms(1))
        if (fastclock_counter_to_realtime(&(uint64_t){fastclock_counter()}, &ns, 1) == 1)
            break;
    assert_between(ns, kernel_ns(CLOCK_REALTIME) - 5 * NS_PER_S, kernel_ns(CLOCK_REALTIME));
}

PROCESS_TEST(a_sandbox_converts_after_the_history_has_grown)
{
    host.standing_flag = "--history=1s";
    start_and_attach(NULL);
    fastclock_attach(FASTCLOCK_ATTACH_NO_RETRY);
    daemon_end(&host, SIGKILL);
    assert_true(daemon_start(&host, "--history=30min"));
    assert_true(filter_system_call(SYS_openat, SECCOMP_RET_KILL_PROCESS));
    assert_true(filter_system_call(SYS_mremap, SECCOMP_RET_KILL_PROCESS));
    expect_present_to_convert();
}

PROCESS_TEST(the_first_conversion_works_where_the_path_no_longer_leads_to_the_segment)
{
    start_and_attach(NULL);
    assert_true(filter_system_call(SYS_openat, SECCOMP_RET_ERRNO | ENOENT));
    expect_present_to_convert();
}

PROCESS_TEST(an_unknown_flag_is_named_and_an_unknown_clock_has_no_time)
{
    start_and_attach(NULL);
    assert_int_equal(fastclock_attach(0x80), FASTCLOCK_REASON_UNKNOWN_FLAG);
    assert_string_equal(fastclock_version(), FASTCLOCK_VERSION);
    for (int clock = -1; clock <= 1 << 30; clock += 1 << 29)
        assert_int_equal(fastclock_missed_ns((enum fastclock_clock)clock), FASTCLOCK_UNKNOWN_NS);
}
