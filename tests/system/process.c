#include "process.h"

#include "common/cleanup.h"
#include "common/offsets.h"
#include "host/counter.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>

#define EXIT_SKIPPED 77
#define PATIENCE_MS 10000
#define TEST_LIMIT_S 120

struct test_daemon host;
static bool is_child;

/* The trial is in a child, since a process cannot leave a namespace. Its chroot shows that the
 * namespace gives capabilities, which some systems withhold. */
void need_namespaces(void)
{
    const pid_t child = fork();
    int status = 0;

    if (child == 0)
        _exit(unshare(CLONE_NEWUSER | CLONE_NEWTIME) != 0 || chroot("/") != 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    if (status != 0) {
        say_why_skipped("this machine forbids user or time namespaces");
        _exit(EXIT_SKIPPED);
    }
}

void make_time_namespace(const char *offsets)
{
    need_namespaces();
    assert_int_equal(unshare(CLONE_NEWUSER | CLONE_NEWTIME), 0);

    AUTO_CLOSE const int descriptor = open("/proc/self/timens_offsets", O_WRONLY | O_CLOEXEC);
    assert_int_equal(write(descriptor, offsets, strlen(offsets)), strlen(offsets));
}

void in_child(void (*body)(void))
{
    const pid_t child = fork();
    int status = 0;

    if (child == 0) {
        /* Otherwise a failed assertion would go on to the next test, in this process too. */
        if (!is_child)
            setenv("CMOCKA_TEST_ABORT", "1", 1);
        is_child = true;
        alarm(TEST_LIMIT_S);
        body();
        _exit(EXIT_SUCCESS);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIPPED) {
        if (is_child)
            _exit(EXIT_SKIPPED);
        skip();
    }
    assert_int_equal(status, 0);
}

static void clean_host(void)
{
    daemon_clean(&host);
}

void run_with_host(void (*body)(void))
{
    daemon_prepare(&host);
    after_test(clean_host);
    in_child(body);
}

void await_reason(enum fastclock_reason reason)
{
    struct fastclock_status_info status;

    for (int waited_ms = 0;
         fastclock_status(&status), status.reason != reason && waited_ms < PATIENCE_MS; waited_ms++)
        sleep_ms(1);
    assert_string_equal(fastclock_reason_name(status.reason), fastclock_reason_name(reason));
}

void start_and_attach(const char *flag)
{
    assert_true(daemon_start(&host, flag));
    fastclock_attach(0);
    await_reason(FASTCLOCK_REASON_FAST);
}

void need_counter_clocksource(void)
{
    AUTO_CLOSE const int descriptor =
        open(CLOCKSOURCE_FOLDER "current_clocksource", O_RDONLY | O_CLOEXEC);
    char name[CLOCKSOURCE_NAME_BYTES] = "";

    if (read(descriptor, name, sizeof name - 1) < 0 || strcmp(name, COUNTER_NAME "\n") != 0) {
        say_why_skipped("the kernel does not run on the counter");
        _exit(EXIT_SKIPPED);
    }
}

void embed_and_wait(void)
{
    need_counter_clocksource();
    assert_int_equal(fastclock_embed(), FASTCLOCK_REASON_FAST);
    await_reason(FASTCLOCK_REASON_FAST);
    assert_true(fastclock_is_embedded());
}

void expect_kernels_time(void)
{
    int64_t (*const ours[FASTCLOCK_CLOCKS])(void) = {fastclock_monotonic_ns, fastclock_realtime_ns,
                                                     fastclock_boottime_ns, fastclock_tai_ns};
    struct fastclock_status_info status;

    for (enum fastclock_clock clock = 0; clock < FASTCLOCK_CLOCKS; clock++) {
        const int64_t before_ns = kernel_ns(kernel_clock_id(clock));
        const int64_t ns = ours[clock]();
        const int64_t after_ns = kernel_ns(kernel_clock_id(clock));
        fastclock_status(&status);
        /* The epoch may have ended since, and this machine's own time daemon may be slewing. */
        const int64_t bound_ns = status.error_bound_ns + 20 * NS_PER_US;
        assert_between(ns, before_ns - bound_ns, after_ns + bound_ns);
    }
}

int mappings_of_segment(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[512];
    int count = 0;

    while (fgets(line, sizeof line, maps)) {
        if (strstr(line, host.segment_path)) {
            assert_contains(line, "r--s");
            count++;
        }
    }
    fclose(maps);
    return count;
}
