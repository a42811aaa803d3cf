/* fastclockctl wait-sync: waits until the host knows UTC well enough. */
#include "ctl/command.h"

#include "common/text.h"
#include "ctl/output.h"
#include "host/host.h"
#include "observe.h"

#define POLL_NS (20 * NS_PER_MS)

static int run_wait_sync(const struct arguments *arguments)
{
    const int64_t width_ns = time_option(arguments, "width", 1, NS_PER_HOUR, INT64_MAX);
    const int64_t timeout_ns = time_option(arguments, "timeout", NS_PER_MS, NS_PER_DAY, INT64_MAX);
    const int64_t started_ns = host_clock_ns(CLOCK_MONOTONIC);
    struct observation seen;
    char text[256], limit[32];

    for (;; nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL)) {
        observe(arguments->segment_path, &seen);
        if (seen.utc.state != FASTCLOCK_SYNC_UNKNOWN && seen.utc.width_ns <= width_ns)
            return EXIT_SUCCESS;
        if (host_clock_ns(CLOCK_MONOTONIC) - started_ns >= timeout_ns)
            break;
    }
    complain("gave up after %s; UTC: %s", duration_text(timeout_ns, limit, sizeof limit),
             utc_text(&seen.utc, text, sizeof text));
    return EXIT_FAILURE;
}

static const struct command_option wait_sync_options[] = {
    {"width", "TIME", "the widest interval round UTC that will do (any)"},
    {"timeout", "TIME", "when to give up (never)"},
    {0},
};

const struct command wait_sync_command = {
    .name = "wait-sync",
    .summary = "wait until the host knows UTC well enough, as for a unit's ExecStartPre=",
    .options = wait_sync_options,
    .run = run_wait_sync,
};
