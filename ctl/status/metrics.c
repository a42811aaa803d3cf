/* The metrics, as Prometheus text or as JSON. */
#include "metrics.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>

#include "common/error_ring.h"
#include "ctl/output.h"
#include "host/host.h"

struct metric {
    const char *name;
    const char *type;
    const char *help;
    double value;
};

static int64_t recent_error_ns(const struct observation *seen)
{
    int64_t worst_ns = seen->utc.error_ns;

    for (size_t i = 0; i < FASTCLOCK_ERROR_ENTRIES; i++)
        worst_ns = later_of(worst_ns, unpack_entry(seen->segment.errors.entries[i]).error_ns);
    return worst_ns;
}

void print_metrics(const struct observation *seen, bool json, FILE *stream)
{
    const struct fastclock_status_info *status = &seen->status;
    const struct fastclock_report *report = &seen->segment.report;
    const bool is_known = seen->utc.state != FASTCLOCK_SYNC_UNKNOWN;
    const struct metric metrics[] = {
        {"fastclock_fast", "gauge", "1 if clients read the counter, 0 if the kernel's clock.",
         status->source == FASTCLOCK_SOURCE_COUNTER},
        {"fastclock_daemon_up", "gauge", "1 if the daemon is running.", seen->daemon_running},
        {"fastclock_daemon_uptime_seconds", "gauge", "How long the daemon has run.",
         seen->daemon_running ? (double)seen->daemon_age_ns / 1e9 : 0},
        {"fastclock_distance_seconds", "gauge", "Clients' monotonic time minus the kernel's.",
         (double)status->distance_ns / 1e9},
        {"fastclock_error_bound_seconds", "gauge", "The most that clients are from the kernel.",
         (double)status->error_bound_ns / 1e9},
        {"fastclock_utc_state", "gauge", "True time: 0 unknown, 1 synchronized, 2 free-running.",
         seen->utc.state},
        {"fastclock_utc_max_error_seconds", "gauge",
         "The most that clients are from UTC; infinite if unknown.",
         is_known ? (double)seen->utc.error_ns / 1e9 : INFINITY},
        {"fastclock_utc_worst_error_seconds", "gauge",
         "The most that clients were from UTC in the last three minutes; infinite if unknown now.",
         is_known ? (double)recent_error_ns(seen) / 1e9 : INFINITY},
        {"fastclock_utc_interval_seconds", "gauge",
         "The width of true time's interval; infinite if unknown.",
         is_known ? (double)seen->utc.width_ns / 1e9 : INFINITY},
        {"fastclock_frequency_hertz", "gauge", "The counter's rate; 0 while it is not used.",
         (double)status->counter_hz},
        {"fastclock_epoch_seconds", "gauge", "The length of an epoch.",
         (double)seen->epoch_ns / 1e9},
        {"fastclock_missed_epochs_total", "counter", "Epochs that the daemon was too late for.",
         (double)report->missed_epochs},
        {"fastclock_steps_total", "counter", "Steps of realtime, TAI or boottime followed.",
         (double)report->steps},
        {"fastclock_restarts_total", "counter", "Daemons that took this segment over.",
         (double)report->restarts},
        {"fastclock_jumps_total", "counter", "Jumps of the counter, as in a suspend or migration.",
         (double)report->counter_jumps},
        {"fastclock_utc_state_changes_total", "counter", "Changes of true time's state.",
         (double)report->utc_state_changes},
        {"fastclock_utc_source_changes_total", "counter", "Changes of true time's source.",
         (double)report->utc_source_changes},
        {"fastclock_pauses_total", "counter", "Suspends, pauses and restores that true time saw.",
         (double)report->pauses},
        {"fastclock_contradictions_total", "counter",
         "Measurements of UTC that contradicted the interval.", (double)report->contradictions},
        {"fastclock_leap_seconds_total", "counter", "Leap seconds that true time stopped for.",
         (double)report->leap_seconds},
        {"fastclock_dropped_log_lines_total", "counter",
         "Lines that the daemon's log did not take.", (double)report->dropped_log_lines},
        {"fastclock_metrics_timestamp_seconds", "gauge", "When these metrics were taken.",
         (double)host_clock_ns(CLOCK_REALTIME) / 1e9},
    };
    const char *reason = fastclock_reason_name(status->reason);

    if (json) {
        json_object *root = json_object_new_object();
        put_text(root, "reason", reason);
        put_text(root, "utc_source", seen->utc.source);
        for (size_t i = 0; i < COUNT_OF(metrics); i++)
            json_object_object_add(
                root, metrics[i].name,
                isinf(metrics[i].value) ? NULL : json_object_new_double(metrics[i].value));
        print_json(root, false, stream);
        return;
    }
    /* The labels are our own fixed words, never a user's text. */
    fprintf(stream,
            "# HELP fastclock_info Why clients read what they do, and the tool's version.\n"
            "# TYPE fastclock_info gauge\n"
            "fastclock_info{reason=\"%s\",version=\"" FASTCLOCK_VERSION "\"} 1\n"
            "# HELP fastclock_utc_source_info Whom true time asks, by its name in TimeSource=.\n"
            "# TYPE fastclock_utc_source_info gauge\n"
            "fastclock_utc_source_info{source=\"%s\"} 1\n",
            reason, seen->utc.source);
    for (const struct metric *metric = metrics; metric < metrics + COUNT_OF(metrics); metric++) {
        fprintf(stream, "# HELP %s %s\n# TYPE %s %s\n%s ", metric->name, metric->help, metric->name,
                metric->type, metric->name);
        if (isinf(metric->value))
            fputs("+Inf\n", stream);
        else
            fprintf(stream, "%.15g\n", metric->value);
    }
}
