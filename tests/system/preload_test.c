/* libc's contract, in a process that knows nothing of fastclock. The script that runs it supplies
 * the preload library and the daemon, or none. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon.h"
#include "testing.h"

#define SLACK_NS (20 * NS_PER_US)

/* Through pointers, so that the compiler lets null arguments pass. */
static int (*volatile our_clock_gettime)(clockid_t, struct timespec *) = clock_gettime;
static int (*volatile our_gettimeofday)(struct timeval *, void *) = gettimeofday;

static int64_t true_ns(clockid_t clock_id)
{
    struct timespec time;

    syscall(SYS_clock_gettime, clock_id, &time);
    return timespec_ns(time);
}

/* musl answers to this name too. */
static void *from_libc(const char *name)
{
    return dlsym(dlopen("libc.so.6", RTLD_LAZY), name);
}

TEST(every_clock_id_gives_libcs_result_and_errno)
{
    int (*libc_clock_gettime)(clockid_t, struct timespec *) = from_libc("clock_gettime");
    struct timespec time = {0, 0};

    assert_ptr_not_equal(libc_clock_gettime, our_clock_gettime);
    for (clockid_t id = -40; id < 40; id++) {
        errno = EDOM;
        const int expected = libc_clock_gettime(id, &time), expected_errno = errno;
        const int64_t before_ns = timespec_ns(time);
        errno = EDOM;
        assert_int_equal(our_clock_gettime(id, &time), expected);
        assert_int_equal(errno, expected_errno);
        if (expected == 0) {
            assert_between(time.tv_nsec, 0, NS_PER_S - 1);
            assert_between(timespec_ns(time), before_ns - SLACK_NS, true_ns(id) + SLACK_NS);
        }
    }
    assert_int_equal(our_clock_gettime(CLOCK_PROCESS_CPUTIME_ID, NULL), -1);
    assert_int_equal(errno, EFAULT);
}

TEST(gettimeofday_takes_a_zone_and_null_arguments)
{
    int (*libc_gettimeofday)(struct timeval *, void *) = from_libc("gettimeofday");
    struct timezone zone = {1, 1}, expected = {1, 1};
    struct timeval time;

    assert_int_equal(our_gettimeofday(NULL, NULL), 0);
    assert_int_equal(libc_gettimeofday(&time, &expected), 0);
    for (int with_zone = 0; with_zone <= 1; with_zone++) {
        const int64_t before_ns = true_ns(CLOCK_REALTIME);
        assert_int_equal(our_gettimeofday(&time, with_zone ? &zone : NULL), 0);
        assert_between(time.tv_usec, 0, 999999);
        assert_between(time.tv_sec * NS_PER_S + time.tv_usec * NS_PER_US, before_ns - SLACK_NS,
                       true_ns(CLOCK_REALTIME) + SLACK_NS);
    }
    assert_memory_equal(&zone, &expected, sizeof zone);
}

TEST(timespec_get_returns_its_base_or_zero)
{
    const int64_t before_ns = true_ns(CLOCK_REALTIME);
    struct timespec time;

    assert_int_equal(timespec_get(&time, TIME_UTC), TIME_UTC);
    assert_between(timespec_ns(time), before_ns - SLACK_NS, true_ns(CLOCK_REALTIME) + SLACK_NS);
    assert_int_equal(timespec_get(&time, 99), 0);
}

static void sleep_by_nanosleep(clockid_t clock_id, struct timespec until)
{
    assert_int_equal(clock_nanosleep(clock_id, TIMER_ABSTIME, &until, NULL), 0);
}

static void sleep_by_condition(clockid_t clock_id, struct timespec until)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_condattr_t attributes;
    pthread_cond_t never;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, clock_id);
    pthread_cond_init(&never, &attributes);
    pthread_mutex_lock(&mutex);
    while (pthread_cond_timedwait(&never, &mutex, &until) != ETIMEDOUT)
        continue;
    pthread_mutex_unlock(&mutex);
}

static void sleep_by_timerfd(clockid_t clock_id, struct timespec until)
{
    static int timers[2];
    uint64_t expirations;

    if (!timers[clock_id])
        timers[clock_id] = timerfd_create(clock_id, TFD_CLOEXEC);
    timerfd_settime(timers[clock_id], TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = until},
                    NULL);
    assert_int_equal(read(timers[clock_id], &expirations, sizeof expirations), sizeof expirations);
}

TEST(after_sleeping_until_a_time_the_clock_has_reached_it)
{
    void (*const sleeps[])(clockid_t, struct timespec) = {sleep_by_nanosleep, sleep_by_condition,
                                                          sleep_by_timerfd};

    /* The closest call is a deadline that passes just as the kernel looks at it. */
    for (size_t round = 0; round < 3000; round++) {
        const clockid_t clock_id = round % 2 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
        const int64_t until_ns = kernel_ns(clock_id) + (int64_t)round;
        sleeps[round % COUNT_OF(sleeps)](clock_id, ns_timespec(until_ns));
        assert_true(kernel_ns(clock_id) >= until_ns);
    }
}

TEST(the_clock_is_never_before_a_file_just_written)
{
    char path[] = "/dev/shm/fastclock.XXXXXX";
    const int descriptor = mkstemp(path);
    struct stat file;

    unlink(path);
    for (int round = 0; round < 20000; round++) {
        assert_int_equal(pwrite(descriptor, "x", 1, 0), 1);
        const int64_t now_ns = kernel_ns(CLOCK_REALTIME);
        fstat(descriptor, &file); /* which makes the next stamp a fine one, from Linux 6.13 */
        assert_true(now_ns >= timespec_ns(file.st_mtim));
    }
    close(descriptor);
}

static volatile int64_t handler_ns;

static void read_in_handler(int number)
{
    (void)number;
    handler_ns = kernel_ns(CLOCK_MONOTONIC);
}

TEST(the_preload_library_works_in_a_signal_handler_and_a_forked_child)
{
    const int64_t before_ns = kernel_ns(CLOCK_MONOTONIC);
    int status = 1;

    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = read_in_handler}, NULL);
    raise(SIGUSR1);
    assert_between(handler_ns, before_ns, kernel_ns(CLOCK_MONOTONIC));
    const pid_t child = fork();
    if (child == 0)
        _exit(kernel_ns(CLOCK_MONOTONIC) < handler_ns);
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}
