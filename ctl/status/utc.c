#include "utc.h"

void observe_utc(const struct fastclock_segment *segment, struct utc *utc)
{
    const uint32_t doubt = segment->truth.bounds[segment->truth.sequence % 2].doubt;
    const int64_t before_ns = fastclock_realtime_ordered_ns();

    utc->state = fastclock_true_time(&utc->interval);
    const uint64_t source = segment->report.pid != 0 ? segment->truth.source : 0;
    utc->doubt = describe_doubt(doubt, source);
    utc->source = time_source_name(source);
    utc->reference = source ? segment->truth.reference : (struct fastclock_reference){0};
    utc->reference.name[sizeof utc->reference.name - 1] = '\0';
    if (utc->state == FASTCLOCK_SYNC_UNKNOWN)
        return;
    utc->width_ns = ns_minus(utc->interval.latest_ns, utc->interval.earliest_ns);
    utc->error_ns = later_of(ns_minus(utc->interval.latest_ns, before_ns),
                             ns_minus(fastclock_realtime_ordered_ns(), utc->interval.earliest_ns));
}

const char *utc_text(const struct utc *utc, char *out, size_t size)
{
    const char *label = *utc->source ? "; source: " : "";
    char error[32], width[32];

    if (utc->state == FASTCLOCK_SYNC_UNKNOWN)
        snprintf(out, size, "unknown: %s%s%s", utc->doubt->text, label, utc->source);
    else
        snprintf(out, size, "%s; this host's time is within %s of UTC (an interval of %s)%s%s",
                 utc->state == FASTCLOCK_SYNC_SYNCHRONIZED ? "synchronized" : "free-running",
                 rounded_duration_text(utc->error_ns, error, sizeof error),
                 rounded_duration_text(utc->width_ns, width, sizeof width), label, utc->source);
    return out;
}

static void put_reference(json_object *object, const struct fastclock_reference *reference)
{
    if (reference->source == FASTCLOCK_TIME_SOURCE_NONE) {
        put_null(object, "reference");
        return;
    }

    json_object *inner = put_object(object, "reference");
    put_text(inner, "source", time_source_name(reference->source));
    put_text(inner, "name", reference->name);
    put_int(inner, "clock_class", reference->clock_class);
    put_int(inner, "accuracy_ns", clock_accuracy_ns(reference->clock_accuracy));
    put_int(inner, "steps_removed", reference->steps_removed);
    put_text(inner, "reason",
             reference->doubt ? describe_doubt(reference->doubt, reference->source)->name : "");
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
    put_reference(inner, &utc->reference);
}
