#include "service.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-id128.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "text.h"

#define BURST_LINES 10
#define BURST_WINDOW_NS (60 * NS_PER_S)

static const char *const event_names[EVENTS] = {
    [EVENT_LIFE] = "life",     [EVENT_VERDICT] = "verdict",   [EVENT_STEP] = "step",
    [EVENT_MISSED] = "missed", [EVENT_JUMP] = "counter_jump", [EVENT_RESTART] = "restart",
    [EVENT_CPU] = "cpu",       [EVENT_SEGMENT] = "segment",
};

/* systemd.exec(5): the variable is inherited, so it counts only if it describes our own stderr. */
static bool stderr_is_journal(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat file;
    char ours[48];

    if (!stream || fstat(STDERR_FILENO, &file) != 0)
        return false;
    snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    return strcmp(stream, ours) == 0;
}

/* False if the line must be dropped. Otherwise *dropped is how many were, before it. */
static bool within_rate(enum event event, unsigned *dropped)
{
    static struct {
        int64_t window_end_ns;
        unsigned lines;
    } bursts[EVENTS];
    const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC);

    *dropped = 0;
    if (now_ns >= bursts[event].window_end_ns) {
        if (bursts[event].lines > BURST_LINES)
            *dropped = bursts[event].lines - BURST_LINES;
        bursts[event].window_end_ns = now_ns + BURST_WINDOW_NS;
        bursts[event].lines = 0;
    }
    return event == EVENT_LIFE || ++bursts[event].lines <= BURST_LINES;
}

void log_event(enum event event, int priority, const char *format, ...)
{
    char raw[1024], message[2048], note[64] = "";
    unsigned dropped;
    va_list arguments;

    if (!within_rate(event, &dropped))
        return;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    printable_text(raw, message, sizeof message);
    if (dropped > 0)
        snprintf(note, sizeof note, " (%u earlier lines like this were dropped)", dropped);

    if (!stderr_is_journal() || sd_journal_send("MESSAGE=%s%s", message, note, "PRIORITY=%d",
                                                priority, "SYSLOG_IDENTIFIER=fastclockd",
                                                "FASTCLOCK_EVENT=%s", event_names[event], NULL) < 0)
        fprintf(stderr, "fastclockd: %s%s\n", message, note);
}

void log_keeper_events(const struct keeper *keeper, const struct keeper_events *events)
{
    const int64_t *step_ns = events->step_ns;

    if (events->verdict_changed)
        log_event(EVENT_VERDICT, keeper->fitness.usable ? LOG_INFO : LOG_WARNING, "%s: %s",
                  keeper->fitness.usable ? "using the counter" : "not using the counter",
                  keeper->fitness.reason);
    if (events->verdict_changed && keeper->cores.unanswered > 0)
        log_event(EVENT_CPU, LOG_NOTICE, "%d CPUs were too busy to have their counters compared",
                  keeper->cores.unanswered);
    if (step_ns[FASTCLOCK_REALTIME] || step_ns[FASTCLOCK_TAI] || step_ns[FASTCLOCK_BOOTTIME])
        log_event(EVENT_STEP, LOG_NOTICE,
                  "followed a step: realtime %+.9f s, TAI %+.9f s, boottime %+.9f s",
                  (double)step_ns[FASTCLOCK_REALTIME] / 1e9, (double)step_ns[FASTCLOCK_TAI] / 1e9,
                  (double)step_ns[FASTCLOCK_BOOTTIME] / 1e9);
    if (events->missed_epochs > 0)
        log_event(EVENT_MISSED, LOG_WARNING,
                  "missed %" PRIu64 " epochs; clients read the kernel's clock meanwhile",
                  events->missed_epochs);
    if (events->counter_jumped)
        log_event(EVENT_JUMP, LOG_NOTICE,
                  "the counter jumped or changed its rate (suspend or migration); recalibrating");
}

void service_report(const struct keeper *keeper)
{
    static bool ready;
    static char reported[FASTCLOCK_REASON_BYTES];
    const struct fitness *fitness = &keeper->fitness;

    if (fitness->verdict == FASTCLOCK_VERDICT_PENDING || strcmp(reported, fitness->reason) == 0 ||
        (fitness->usable && !keeper_clients_are_fast(keeper)))
        return;
    memcpy(reported, fitness->reason, sizeof reported);
    sd_notifyf(0, "READY=1\nSTATUS=Clients read %s: %s",
               fitness->usable ? "the counter" : "the kernel's clock", reported);
    if (!ready)
        log_event(EVENT_LIFE, LOG_INFO, "ready: clients read %s",
                  fitness->usable ? "the counter" : "the kernel's clock");
    ready = true;
}

void service_feed_watchdog(void)
{
    static int64_t due_ns;
    const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC);
    uint64_t timeout_us;

    if (now_ns < due_ns)
        return;
    if (sd_watchdog_enabled(0, &timeout_us) <= 0) {
        due_ns = INT64_MAX;
        return;
    }
    sd_notify(0, "WATCHDOG=1");
    due_ns = now_ns + (int64_t)timeout_us * NS_PER_US / 4;
}

void service_stopping(void)
{
    sd_notify(0, "STOPPING=1");
}

void service_boot_id(uint8_t boot_id[16])
{
    sd_id128_t id;

    if (sd_id128_get_boot(&id) < 0)
        id = SD_ID128_NULL;
    memcpy(boot_id, id.bytes, sizeof id.bytes);
}
