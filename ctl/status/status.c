/* fastclockctl status: are clients fast, and if not, why and what to do. */
#include "ctl/command.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/text.h"
#include "common/utc_text.h"
#include "ctl/output.h"
#include "observe.h"

static const char *explanation(const struct observation *seen)
{
    return seen->from_other_boot ? "the segment is from another boot"
                                 : fastclock_reason_text(seen->status.reason);
}

static const char *advice(const struct observation *seen)
{
    static const char restart[] = "restart the daemon: systemctl restart fastclockd";

    if (seen->from_other_boot)
        return restart;
    if (seen->quota_ppm != 0)
        return "take the CPU quota off the daemon: CPUQuota=, --cpus, or a pod's CPU limit";
    switch (seen->status.reason) {
    case FASTCLOCK_REASON_DISABLED:
        return "unset FASTCLOCK_SEGMENT, or give it the segment's path";
    case FASTCLOCK_REASON_SEGMENT_MISSING:
        return "start the daemon: systemctl enable --now fastclockd";
    case FASTCLOCK_REASON_SEGMENT_UNREADABLE:
        return "let every user enter its directory and read the file";
    case FASTCLOCK_REASON_SEGMENT_NOT_A_FILE:
        return "check the path; if it is right, remove what is there and restart the daemon";
    case FASTCLOCK_REASON_SEGMENT_SHORT:
    case FASTCLOCK_REASON_SEGMENT_FOREIGN:
        return "check the path; if it is right, restart the daemon, which makes a new segment";
    case FASTCLOCK_REASON_SEGMENT_WRITABLE:
    case FASTCLOCK_REASON_DAEMON_SILENT:
        return restart;
    case FASTCLOCK_REASON_SEGMENT_NEWER:
        return "upgrade the library and this tool to the daemon's version";
    case FASTCLOCK_REASON_NO_RESOURCES:
        return "raise the process's limits (ulimit -n, ulimit -v)";
    case FASTCLOCK_REASON_CLOCKS_DISAGREE:
        return "in a time namespace or under faketime this is right; otherwise restart the daemon";
    case FASTCLOCK_REASON_CALIBRATING:
        if (seen->segment.report.verdict == FASTCLOCK_VERDICT_PENDING && seen->status.detail[0])
            return seen->status.detail;
        return "ask again in a moment; if it lasts, see journalctl -u fastclockd";
    case FASTCLOCK_REASON_COUNTER_OFF:
    case FASTCLOCK_REASON_COUNTER_UNFIT:
        return seen->status.detail;
    default:
        return "";
    }
}

static void print_as_json(const char *segment_path, const struct observation *seen)
{
    const struct fastclock_status_info *status = &seen->status;
    const struct fastclock_report *report = &seen->segment.report;
    const bool fast = status->source == FASTCLOCK_SOURCE_COUNTER;
    json_object *root = json_object_new_object();

    put_bool(root, "fast", fast);
    put_text(root, "source", fast ? "counter" : "kernel");
    put_text(root, "reason", fastclock_reason_name(status->reason));
    put_text(root, "explanation", explanation(seen));
    put_text(root, "advice", advice(seen));
    put_text(root, "segment", segment_path);
    put_uint(root, "counter_hz", status->counter_hz);
    put_int(root, "distance_ns", status->distance_ns);
    put_int(root, "error_bound_ns", status->error_bound_ns);
    put_utc(root, &seen->utc);
    put_int(root, "tai_offset_seconds", seen->tai_offset_s);
    put_events(root, report);
    if (!seen->has_segment) {
        put_null(root, "daemon");
    } else {
        json_object *daemon = put_object(root, "daemon");
        put_bool(daemon, "running", seen->daemon_running);
        if (seen->pid_is_foreign && report->pid != 0)
            put_null(daemon, "pid");
        else
            put_int(daemon, "pid", report->pid);
        put_decimal(daemon, "throttling_quota_cores", (double)seen->quota_ppm / 1e6);
        put_int(daemon, "cpu", report->cpu);
        put_decimal(daemon, "age_seconds", (double)seen->daemon_age_ns / 1e9);
        put_text(daemon, "verdict", verdict_name(report->verdict));
        put_text(daemon, "verdict_reason", status->detail);
        put_text(daemon, "waits_with", report->uses_io_uring ? "io_uring" : "ppoll");
        put_int(daemon, "epoch_ns", seen->epoch_ns);
        put_int(daemon, "coarse_interval_ns", seen->segment.coarse.interval_ns);
    }
    print_json(root, false, stdout);
}

static void print_daemon(const struct observation *seen)
{
    const struct fastclock_report *report = &seen->segment.report;
    const int64_t age_s = seen->daemon_age_ns / NS_PER_S;
    char which[32] = "in another pid namespace,";

    if (!seen->pid_is_foreign)
        snprintf(which, sizeof which, "pid %d", report->pid);
    if (seen->daemon_running)
        printf("Daemon:    %s on CPU %d, up %" PRId64 "d %02d:%02d:%02d, waiting with %s\n", which,
               report->cpu, age_s / 86400, (int)(age_s / 3600 % 24), (int)(age_s / 60 % 60),
               (int)(age_s % 60), report->uses_io_uring ? "io_uring" : "ppoll");
    else if (report->pid != 0)
        printf("Daemon:    last seen %s%s on CPU %d\n", seen->pid_is_foreign ? "" : "as ", which,
               report->cpu);
    else
        puts("Daemon:    stopped");
    printf("Events:    %" PRIu64 " missed epochs, %" PRIu64 " steps, %" PRIu64 " restarts, %" PRIu64
           " counter jumps\n",
           report->missed_epochs, report->steps, report->restarts, report->counter_jumps);
    if (seen->quota_ppm != 0)
        print_in(YELLOW, "Quota:     a CPU quota of %.3g%% of a core keeps stopping the daemon\n",
                 (double)seen->quota_ppm / 1e4);
    if (report->dropped_log_lines > 0)
        printf("Log:       %" PRIu64 " lines dropped, because the log did not take them\n",
               report->dropped_log_lines);
}

static void print_for_people(const char *segment_path, const struct observation *seen)
{
    const struct fastclock_status_info *status = &seen->status;
    const int64_t tick_ns = seen->segment.coarse.interval_ns;
    char text[1024];

    fputs("Clients:   ", stdout);
    if (status->source == FASTCLOCK_SOURCE_COUNTER) {
        print_in(GREEN, "fast");
        printf(": %s\n", explanation(seen));
        printf("Counter:   %.6f MHz; %s\n", (double)status->counter_hz / 1e6,
               printable_text(status->detail, text, sizeof text));
        printf("Distance:  %+" PRId64 " ns from the kernel's clock, at most %" PRId64
               " ns from it\n",
               status->distance_ns, status->error_bound_ns);
        printf("Epoch:     %.1f ms; coarse time %s\n", (double)seen->epoch_ns / 1e6,
               tick_ns ? duration_text(tick_ns, text, sizeof text) : "off");
    } else {
        print_in(YELLOW, "on the kernel's clock");
        printf(": %s\n", explanation(seen));
        if (*advice(seen))
            printf("To do:     %s\n", printable_text(advice(seen), text, sizeof text));
    }
    printf("UTC:       %s\n", utc_text(&seen->utc, text, sizeof text));
    if (seen->utc.state == FASTCLOCK_SYNC_UNKNOWN && seen->daemon_running)
        printf("           to know it, %s\n", seen->utc.doubt->advice);
    if (seen->utc.reference.source != FASTCLOCK_TIME_SOURCE_NONE)
        printf("PTP:       %s\n",
               reference_text(&seen->utc.reference, (char[REFERENCE_TEXT_BYTES]){0}));
    if (seen->tai_offset_s == 0)
        print_in(YELLOW, "TAI:       " TAI_UNSET "\n           " TAI_ADVICE "\n");
    if (seen->has_segment)
        print_daemon(seen);
    printf("Segment:   %s\n", printable_text(segment_path, text, sizeof text));
}

static int run_status(const struct arguments *arguments)
{
    struct observation seen;

    observe(arguments->segment_path, &seen);
    if (has_option(arguments, "json"))
        print_as_json(arguments->segment_path, &seen);
    else
        print_for_people(arguments->segment_path, &seen);
    if (has_option(arguments, "alive"))
        return seen.daemon_running ? EXIT_SUCCESS : EXIT_FAILURE;
    return seen.status.source == FASTCLOCK_SOURCE_COUNTER ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command_option status_options[] = {
    JSON_OPTION,
    {"alive", NULL, "succeed if the daemon runs, even where clients are not fast"},
    {0},
};

const struct command status_command = {
    .name = "status",
    .summary = "are clients fast, and if not, why and what to do (the default)",
    .options = status_options,
    .run = run_status,
};
