/* The log's limit on each event's lines, with a clock that the test moves. */
#include <fcntl.h>
#include <unistd.h>

#include "daemon.h"
#include "daemon/system/log.h"
#include "host/host.h"
#include "testing.h"

static int64_t skipped_ns;
static int lines;

uint64_t host_counter(void)
{
    return 0;
}

int64_t host_clock_ns(clockid_t clock_id)
{
    return kernel_ns(clock_id) + FASTCLOCK_LOAD(skipped_ns);
}

static const char *next_line(void)
{
    static char line[256];
    size_t length = 0;

    while (length < sizeof line - 1 && read(lines, line + length, 1) == 1 && line[length] != '\n')
        length++;
    line[length] = '\0';
    return line;
}

/* The writer takes lines in order, so this also waits until it has taken the earlier ones. */
static void expect_silence(void)
{
    log_error("nothing else");
    assert_string_equal(next_line(), "fastclockd: nothing else");
}

TEST(a_flapping_source_gets_a_burst_and_then_one_summary_a_minute_that_ends_with_its_last_state)
{
    const struct cpus cpus = own_cpus();
    const int stderr_before = dup(STDERR_FILENO);
    pthread_t writer;
    int ends[2];

    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    lines = ends[0];
    dup2(ends[1], STDERR_FILENO);
    alarm(50); /* a line that never comes must not hang the test */
    assert_int_equal(log_start_writer(&cpus, &writer), 0);
    for (int change = 0; change < 20; change++) {
        log_event(EVENT_UTC, LOG_INFO, "a change");
        assert_string_equal(next_line(), "fastclockd: a change");
    }
    for (int minute = 1; minute <= 2; minute++) {
        for (int change = 1; change <= 30; change++) {
            log_event(EVENT_UTC, LOG_INFO, "change %d", change);
            expect_silence();
        }
        /* Just short of the minute, so that the writer has to wake by itself for the rest. */
        FASTCLOCK_STORE(skipped_ns, skipped_ns + 59 * NS_PER_S);
        log_event(EVENT_STEP, LOG_INFO, "a step");
        char both[512];
        snprintf(both, sizeof both, "%s", next_line());
        snprintf(both + strlen(both), sizeof both - strlen(both), "%s", next_line());
        assert_contains(both, "fastclockd: a step");
        assert_contains(both, "fastclockd: 30 utc events in ");
        assert_contains(both, " s; the last: change 30");
    }
    dup2(stderr_before, STDERR_FILENO);
}
