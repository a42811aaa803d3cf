/* The log's line for each thing that the main loop finds. An operator reads these to learn why
 * programs were slow, or why commits waited, at some past time. */
#include <inttypes.h>
#include <stdio.h>

#include "common/text.h"
#include "common/utc_text.h"
#include "daemon/system/log.h"
#include "main_loop.h"

static void log_calibration(const struct calibrator_events *events)
{
    const int64_t *step_ns = events->step_ns;

    if (step_ns[FASTCLOCK_REALTIME] || step_ns[FASTCLOCK_TAI] || step_ns[FASTCLOCK_BOOTTIME])
        log_event(EVENT_STEP, LOG_NOTICE,
                  "followed a step: realtime %+.9f s, TAI %+.9f s, boottime %+.9f s",
                  (double)step_ns[FASTCLOCK_REALTIME] / 1e9, (double)step_ns[FASTCLOCK_TAI] / 1e9,
                  (double)step_ns[FASTCLOCK_BOOTTIME] / 1e9);
    if (events->missed_epochs > 0)
        log_details(EVENT_MISSED, LOG_WARNING,
                    &(struct log_details){.amount = events->missed_epochs},
                    "missed %" PRIu64 " epoch%s; clients read the kernel's clock meanwhile",
                    events->missed_epochs, events->missed_epochs == 1 ? "" : "s");
    if (events->counter_jumped)
        log_event(EVENT_JUMP, LOG_NOTICE,
                  "the counter jumped or changed its rate (suspend or migration); recalibrating");
}

/* The fields that every line about true time has. */
static struct log_details utc_details(const struct utc_events *events)
{
    struct log_details details = {0};

    log_add_field(&details, "UTC_STATE=%s", sync_name(events->state));
    log_add_field(&details, "UTC_SOURCE=%s", time_source_name(events->source));
    if (events->doubt != FASTCLOCK_DOUBT_NONE)
        log_add_field(&details, "UTC_REASON=%s",
                      describe_doubt(events->doubt, events->source)->name);
    if (events->state != FASTCLOCK_SYNC_UNKNOWN)
        log_add_field(&details, "UTC_WIDTH_NS=%" PRId64, events->width_ns);
    return details;
}

static void log_source(const struct utc_events *events)
{
    const struct log_details details = utc_details(events);

    log_details(EVENT_UTC, LOG_INFO, &details, "true time's source: %s",
                time_source_name(events->source));
}

static void log_reference(const struct utc_events *events)
{
    const struct fastclock_reference *reference = events->reference;
    struct log_details details = utc_details(events);
    char text[REFERENCE_TEXT_BYTES];

    log_add_field(&details, "REFERENCE=%s", reference->name);
    log_details(EVENT_REFERENCE, reference->doubt ? LOG_NOTICE : LOG_INFO, &details, "%s",
                reference_text(reference, text));
}

static void log_pause(const struct utc_events *events)
{
    struct log_details details = utc_details(events);
    char length[32] = "unknown length";

    log_add_field(&details, "PAUSE=%s", events->pause.kind);
    if (events->pause.length_ns != 0) {
        log_add_field(&details, "DURATION_NS=%" PRId64, events->pause.length_ns);
        rounded_duration_text(events->pause.length_ns, length, sizeof length);
        if (strcmp(events->pause.kind, "pause") == 0)
            strncat(length, " or more", sizeof length - strlen(length) - 1);
    }
    log_details(EVENT_PAUSE, LOG_WARNING, &details,
                "this host's clocks were interrupted (%s, of %s); true time needs a new sample",
                events->pause.kind, length);
}

static void log_contradiction(const struct utc_events *events)
{
    struct log_details details = utc_details(events);
    char gap[32];

    log_add_field(&details, "GAP_NS=%" PRId64, events->contradiction_ns);
    log_details(
        EVENT_CONTRADICTION, LOG_WARNING, &details,
        "a measurement from %s is %s outside true time's interval, so one of them was wrong",
        time_source_name(events->contradictor),
        rounded_duration_text(events->contradiction_ns, gap, sizeof gap));
}

static void log_leap_second(const struct utc_events *events)
{
    struct log_details details = utc_details(events);

    log_add_field(&details, "MIDNIGHT_NS=%" PRId64, events->leap_utc_ns);
    log_details(EVENT_LEAP, LOG_NOTICE, &details,
                "a leap second is due at midnight UTC; true time needs a sample from after it");
}

static void log_state(const struct utc_events *events)
{
    const struct doubt *doubt = describe_doubt(events->doubt, events->source);
    struct log_details details = utc_details(events);
    char text[32], before[96] = "";

    if (events->old_state_lasted_ns != 0) {
        log_add_field(&details, "UTC_OLD_STATE=%s", sync_name(events->old_state));
        log_add_field(&details, "DURATION_NS=%" PRId64, events->old_state_lasted_ns);
        snprintf(before, sizeof before, ", after %s as %s",
                 rounded_duration_text(events->old_state_lasted_ns, text, sizeof text),
                 sync_name(events->old_state));
    }
    rounded_duration_text(events->width_ns, text, sizeof text);
    if (events->state == FASTCLOCK_SYNC_SYNCHRONIZED)
        log_details(EVENT_UTC, LOG_INFO, &details,
                    "true time is synchronized%s; the interval is %s wide", before, text);
    else if (events->state == FASTCLOCK_SYNC_FREE_RUNNING)
        log_details(EVENT_UTC, LOG_WARNING, &details,
                    "true time is free-running%s: %s; the interval is %s wide, and widening",
                    before,
                    events->doubt != FASTCLOCK_DOUBT_NONE ? doubt->text
                                                          : "the time daemon has lost its sources",
                    text);
    else
        log_details(EVENT_UTC, events->old_state_lasted_ns != 0 ? LOG_WARNING : LOG_INFO, &details,
                    "true time is unknown%s: %s; to know it, %s", before, doubt->text,
                    doubt->advice);
}

void log_iteration(const struct iteration *iteration)
{
    const struct utc_events *events = &iteration->utc_events;

    log_calibration(&iteration->events);
    if (events->source_changed)
        log_source(events);
    if (events->reference)
        log_reference(events);
    if (events->pause.kind)
        log_pause(events);
    if (events->contradiction_ns != 0)
        log_contradiction(events);
    if (events->leap_utc_ns != 0)
        log_leap_second(events);
    if (events->state_changed)
        log_state(events);
}
