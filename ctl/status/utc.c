#include "utc.h"

#include "common/text.h"

static const struct doubt doubts[] = {
    [FASTCLOCK_DOUBT_NONE] = {"no_daemon", "no running fastclockd gives a bound",
                              "start fastclockd 0.2 or later, outside any time namespace"},
    [FASTCLOCK_DOUBT_UNSYNCHRONISED] = {"unsynchronised", "the host's clock is not synchronised",
                                        "run chrony, systemd-timesyncd or ntpd, and check its "
                                        "sources; sfptpd and busybox's ntpd give no bound"},
    [FASTCLOCK_DOUBT_NO_BOUND] = {"no_bound",
                                  "the time daemon states no bound, as phc2sys does not",
                                  "state its source's error with SourceError="},
    [FASTCLOCK_DOUBT_AWAITS_UPDATE] =
        {"awaits_update",
         "the time daemon has no sample from after a start, a step, a resume or a pause",
         "wait for its next poll; or, if the source is the kernel, for at least 5 minutes"},
    [FASTCLOCK_DOUBT_LEAP] = {"leap_second", "a leap second is near, or has just passed",
                              "wait for the time daemon's next poll"},
    [FASTCLOCK_DOUBT_CONTRADICTED] =
        {"contradicted", "two of the time daemon's measurements cannot both be true",
         "if that lasts, check its sources, and raise MaxDrift= or SourceError="},
    [FASTCLOCK_DOUBT_REFUSED] = {"adjtimex_refused", "fastclockd may not call adjtimex",
                                 "take ProtectClock= out of its unit; it only reads"},
    [FASTCLOCK_DOUBT_NO_ANSWER] =
        {"no_answer", "the time daemon does not answer",
         "start it, let it be reached on loopback or the system bus, or change TimeSource="},
};

void observe_utc(const struct fastclock_segment *segment, struct utc *utc)
{
    const uint32_t doubt = segment->truth.bounds[segment->truth.sequence % 2].doubt;
    const int64_t before_ns = fastclock_realtime_ordered_ns();

    utc->state = fastclock_true_time(&utc->interval);
    utc->doubt = &doubts[doubt < COUNT_OF(doubts) ? doubt : FASTCLOCK_DOUBT_NONE];
    utc->source = time_source_name(segment->report.pid != 0 ? segment->truth.source : 0);
    if (utc->state == FASTCLOCK_SYNC_UNKNOWN)
        return;
    utc->width_ns = ns_minus(utc->interval.latest_ns, utc->interval.earliest_ns);
    utc->error_ns = later_of(ns_minus(utc->interval.latest_ns, before_ns),
                             ns_minus(fastclock_realtime_ordered_ns(), utc->interval.earliest_ns));
}

const char *sync_name(enum fastclock_sync state)
{
    static const char *const names[] = {"unknown", "synchronized", "free_running"};

    return (size_t)state < COUNT_OF(names) ? names[state] : names[0];
}

const char *utc_text(const struct utc *utc, char *out, size_t size)
{
    const char *label = *utc->source ? "; source: " : "";

    if (utc->state == FASTCLOCK_SYNC_UNKNOWN)
        snprintf(out, size, "unknown: %s%s%s", utc->doubt->text, label, utc->source);
    else
        snprintf(out, size,
                 "%s; this host's time is within %.3f ms of UTC (an interval of %.3f ms)%s%s",
                 utc->state == FASTCLOCK_SYNC_SYNCHRONIZED ? "synchronized" : "free-running",
                 (double)utc->error_ns / 1e6, (double)utc->width_ns / 1e6, label, utc->source);
    return out;
}

void put_utc(json_object *object, const struct utc *utc)
{
    const struct {
        const char *key;
        int64_t ns;
    } figures[] = {
        {"earliest_ns", utc->interval.earliest_ns},
        {"latest_ns", utc->interval.latest_ns},
        {"width_ns", utc->width_ns},
        {"max_error_ns", utc->error_ns},
    };
    const bool is_known = utc->state != FASTCLOCK_SYNC_UNKNOWN;
    json_object *inner = put_object(object, "utc");

    put_text(inner, "state", sync_name(utc->state));
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (is_known)
            put_int(inner, figures[i].key, figures[i].ns);
        else
            put_null(inner, figures[i].key);
    }
    put_text(inner, "source", utc->source);
    put_text(inner, "reason", is_known ? "" : utc->doubt->name);
    put_text(inner, "advice", is_known ? "" : utc->doubt->advice);
}
