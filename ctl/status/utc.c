#include "utc.h"

void observe_utc(const struct fastclock_segment *segment, struct utc *utc)
{
    const uint32_t doubt = segment->truth.bounds[segment->truth.sequence % 2].doubt;
    const int64_t before_ns = fastclock_realtime_ordered_ns();

    utc->state = fastclock_true_time(&utc->interval);
    const uint64_t source = segment->report.pid != 0 ? segment->truth.source : 0;
    utc->doubt = describe_doubt(doubt, source);
    utc->source = time_source_name(source);
    if (utc->state == FASTCLOCK_SYNC_UNKNOWN)
        return;
    utc->width_ns = ns_minus(utc->interval.latest_ns, utc->interval.earliest_ns);
    utc->error_ns = later_of(ns_minus(utc->interval.latest_ns, before_ns),
                             ns_minus(fastclock_realtime_ordered_ns(), utc->interval.earliest_ns));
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
