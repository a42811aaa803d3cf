#include "estimator.h"

/* A daemon's conclusion can rest on its last eight samples, and one that steers by frequency takes
 * minutes to make up for a step. So none is taken for this long after a disturbance. */
#define HOLD_OFF_GAPS 8
#define LEAST_HOLD_OFF_NS (300 * NS_PER_S)
/* A longer gap was an outage, since no usual poll is that long. */
#define LONGEST_GAP_NS (2048 * NS_PER_S)
/* Two of the usual polls of 64 s, so that a time daemon which restarts does not raise an alert. */
#define LONGEST_SILENCE_NS (130 * NS_PER_S)
/* The kernel makes its leap up to a second after UTC's. */
#define LEAP_MARGIN_NS (2 * NS_PER_S)

static void search(struct estimator *estimator, enum fastclock_doubt doubt)
{
    estimator->state = SEARCHING;
    estimator->doubt = doubt;
}

/* An anchor may rest on the old figures, which is safe only if they were the larger. */
void estimator_configure(struct estimator *estimator, const struct utc_settings *settings)
{
    if (settings->source_error_ns > estimator->settings.source_error_ns ||
        settings->max_drift > estimator->settings.max_drift ||
        (settings->source_error_ns == 0 && estimator->settings.source_error_ns != 0))
        search(estimator, FASTCLOCK_DOUBT_AWAITS_UPDATE);
    estimator->settings = *settings;
}

static void note_disturbance(struct estimator *estimator, int64_t raw_ns)
{
    estimator->disturbed_at_ns = raw_ns;
    estimator->gap_then_ns = estimator->longest_gap_ns;
}

void estimator_disturb(struct estimator *estimator, enum disturbance disturbance, int64_t raw_ns)
{
    /* The kernel's own leap is a step too, but misleads no time daemon, which has ordered it. */
    if (disturbance == UNDISTURBED || (disturbance == STEPPED && raw_ns < estimator->leap_over_ns))
        return;
    note_disturbance(estimator, raw_ns);
    if (disturbance == INTERRUPTED || estimator->state == SEARCHING)
        search(estimator, FASTCLOCK_DOUBT_AWAITS_UPDATE);
}

/* Raw begins at 0, so an old measurement can be dated before that. */
static bool is_after(int64_t raw_ns, int64_t event_ns)
{
    return event_ns == 0 || raw_ns > event_ns;
}

static bool is_from_after_disturbance(const struct estimator *estimator,
                                      const struct measurement *measurement,
                                      bool rests_on_past_samples)
{
    const int64_t hold_off_ns =
        rests_on_past_samples ? later_of(HOLD_OFF_GAPS * estimator->gap_then_ns, LEAST_HOLD_OFF_NS)
                              : 0;

    return is_after(measurement->taken_after_ns, estimator->leap_over_ns) &&
           is_after(measurement->taken_after_ns - hold_off_ns, estimator->disturbed_at_ns);
}

/* Returns the gap, if it contradicts the anchor. */
static int64_t take_measurement(struct estimator *estimator, struct measurement measurement)
{
    const struct utc_settings *settings = &estimator->settings;

    if (measurement.source_error != SOURCE_ERROR_UNUSED)
        measurement.error_ns += settings->source_error_ns;
    if (estimator->state == ANCHORED) {
        const int64_t gap_ns = anchor_narrow(&estimator->anchor, &measurement, settings->max_drift);
        return measurement.only_narrows ? 0 : gap_ns;
    }
    if (!measurement.only_narrows) {
        estimator->anchor = anchor_start(&measurement, settings->max_drift);
        estimator->state = ANCHORED;
        estimator->doubt = FASTCLOCK_DOUBT_NONE;
    }
    return 0;
}

/* A gap that began after the disturbance does not lengthen its hold-off, unless no other is known.
 * ntpd's gaps grow as it settles, and would keep the end ever ahead. */
static void note_gap(struct estimator *estimator, int64_t raw_ns)
{
    const int64_t began_ns = estimator->concluded_at_ns;

    if (began_ns != 0)
        estimator->longest_gap_ns =
            later_of(estimator->longest_gap_ns, earlier_of(raw_ns - began_ns, LONGEST_GAP_NS));
    if (began_ns <= estimator->disturbed_at_ns || estimator->gap_then_ns == 0)
        estimator->gap_then_ns = estimator->longest_gap_ns;
    estimator->concluded_at_ns = raw_ns;
}

/* An announcement outlives the time daemon that made it. Only a measurement takes it back, and not
 * once the leap second may have passed. */
static void note_leap(struct estimator *estimator, const struct source_report *report)
{
    const struct measurement *first = &report->measurements[0];
    const int64_t utc_ns = report->count > 0
                               ? ns_plus(first->utc_ns, report->raw_ns - first->raw_ns)
                               : report->realtime_ns;

    if (report->is_leap_announced && estimator->leap_utc_ns == 0)
        estimator->leap_utc_ns = ns_plus(utc_ns - utc_ns % NS_PER_DAY, NS_PER_DAY);
    else if (!report->is_leap_announced && report->count > 0 &&
             ns_minus(estimator->leap_utc_ns, utc_ns) > 2 * LARGEST_ERROR_NS)
        estimator->leap_utc_ns = 0;
}

int64_t estimator_take(struct estimator *estimator, const struct source_report *report,
                       int64_t raw_ns)
{
    const bool lacks_source_error = estimator->settings.source_error_ns == 0;
    const bool lacks_bound = report->states_no_error && lacks_source_error;
    int64_t gap_ns = 0;

    note_leap(estimator, report);
    if (report->is_in_touch && !lacks_bound)
        estimator->in_touch_at_ns = raw_ns;
    if (report->rests_on_past_samples && report->count > 0)
        note_gap(estimator, raw_ns);
    for (size_t i = 0; i < report->count && gap_ns == 0; i++) {
        const struct measurement *measurement = &report->measurements[i];
        if (!(measurement->source_error == SOURCE_ERROR_NEEDED && lacks_source_error) &&
            measurement->error_ns < LARGEST_ERROR_NS &&
            is_from_after_disturbance(estimator, measurement, report->rests_on_past_samples))
            gap_ns = take_measurement(estimator, *measurement);
    }
    if (gap_ns != 0) {
        /* An assumption has failed, and there is no telling which of the two is wrong. */
        search(estimator, FASTCLOCK_DOUBT_CONTRADICTED);
        note_disturbance(estimator, raw_ns);
    }

    /* A source's trouble is named for as long as it lasts. */
    estimator->trouble = report->trouble == FASTCLOCK_DOUBT_NONE && lacks_bound
                             ? FASTCLOCK_DOUBT_NO_BOUND
                             : report->trouble;
    if (estimator->state == SEARCHING && estimator->trouble != FASTCLOCK_DOUBT_NONE)
        estimator->doubt = estimator->trouble;
    else if (estimator->state == SEARCHING && estimator->doubt != FASTCLOCK_DOUBT_LEAP &&
             estimator->doubt != FASTCLOCK_DOUBT_CONTRADICTED)
        estimator->doubt = FASTCLOCK_DOUBT_AWAITS_UPDATE;
    return gap_ns;
}

/* At a leap second UTC's count of seconds itself jumps, so no interval may live to see that. */
static void stop_for_leap(struct estimator *estimator, const struct fix *now)
{
    const int64_t until_ns = ns_minus(estimator->leap_utc_ns, now->utc_ns);

    if (estimator->leap_utc_ns == 0 || until_ns > now->error_ns + INTERVAL_LIFE_NS + LEAP_MARGIN_NS)
        return;
    search(estimator, FASTCLOCK_DOUBT_LEAP);
    estimator->leap_utc_ns = 0;
    estimator->leap_over_ns = now->raw_ns + later_of(until_ns, 0) + now->error_ns + LEAP_MARGIN_NS;
}

struct utc_interval estimator_interval(struct estimator *estimator, int64_t raw_ns)
{
    const struct anchor *anchor = &estimator->anchor;
    const double drift = estimator->settings.max_drift;
    const int64_t leap_utc_ns = estimator->leap_utc_ns;

    if (estimator->state == SEARCHING)
        return (struct utc_interval){.state = FASTCLOCK_SYNC_UNKNOWN};

    const struct fix now = anchor_at(anchor, raw_ns, drift);
    if (now.error_ns >= LARGEST_ERROR_NS)
        search(estimator, FASTCLOCK_DOUBT_UNSYNCHRONISED);
    else
        stop_for_leap(estimator, &now);
    if (estimator->state == SEARCHING)
        return (struct utc_interval){
            .state = FASTCLOCK_SYNC_UNKNOWN,
            .leap_utc_ns = estimator->doubt == FASTCLOCK_DOUBT_LEAP ? leap_utc_ns : 0};
    return (struct utc_interval){
        .state = raw_ns - estimator->in_touch_at_ns > LONGEST_SILENCE_NS
                     ? FASTCLOCK_SYNC_FREE_RUNNING
                     : FASTCLOCK_SYNC_SYNCHRONIZED,
        .earliest_ns = ns_minus(now.utc_ns, now.error_ns),
        .latest_ns = ns_plus(now.utc_ns, now.error_ns),
        .earliest_rate = 1 + anchor->rate - anchor->rate_error - drift,
        .latest_rate = 1 + anchor->rate + anchor->rate_error + drift,
    };
}
