#include "estimator.h"

/* A daemon's conclusion can rest on its last eight samples, and one that steers by frequency takes
 * minutes to make up for a step. So none is taken for this long after a disturbance. */
#define HOLD_OFF_GAPS 8
#define LEAST_HOLD_OFF_NS (300 * NS_PER_S)
/* A longer gap was an outage, since no usual poll is that long. */
#define LONGEST_GAP_NS (2048 * NS_PER_S)
/* Two of the usual polls of 64 s, so that a time daemon which restarts does not raise an alert. */
#define USUAL_GRACE_NS (130 * NS_PER_S)
/* Save the anchor this often, so that a retraction can go back 8 s. */
#define CHECKPOINT_INTERVAL_NS (8 * NS_PER_S)
/* The kernel makes its leap up to a second after UTC's. */
#define LEAP_MARGIN_NS (2 * NS_PER_S)

static void search(struct estimator *estimator, enum fastclock_doubt doubt)
{
    estimator->state = SEARCHING;
    estimator->doubt = doubt;
    memset(estimator->checkpoints, 0, sizeof estimator->checkpoints);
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

static bool may_take(const struct estimator *estimator, const struct source_report *report,
                     const struct measurement *measurement)
{
    return (measurement->source_error != SOURCE_ERROR_NEEDED ||
            estimator->settings.source_error_ns != 0) &&
           measurement->error_ns < LARGEST_ERROR_NS &&
           is_from_after_disturbance(estimator, measurement, report->rests_on_past_samples);
}

static bool lacks_bound(const struct estimator *estimator, const struct source_report *report)
{
    return report->states_no_error && estimator->settings.source_error_ns == 0;
}

/* After a contradiction, each source that could repeat it must have spoken again. Otherwise the one
 * that speaks more often would be believed until the other's next sample. */
static bool awaits_a_source(const struct estimator *estimator, const struct source_reports *reports)
{
    for (size_t i = 0; estimator->is_contradicted && i < reports->count; i++) {
        const struct source_report *report = &reports->each[i];
        if (report->is_in_touch && !lacks_bound(estimator, report) &&
            !(report->count > 0 && may_take(estimator, report, &report->measurements[0])))
            return true;
    }
    return false;
}

static void keep_checkpoint(struct estimator *estimator)
{
    const struct anchor *anchor = &estimator->anchor;
    struct checkpoint *kept = estimator->checkpoints;

    if (kept[0].fix.raw_ns != 0 && anchor->fix.raw_ns - kept[0].fix.raw_ns < CHECKPOINT_INTERVAL_NS)
        return;
    kept[1] = kept[0];
    kept[0] = (struct checkpoint){anchor->fix, anchor->rate, anchor->rate_error};
}

/* Goes back to an anchor that rests on no measurement from after that time. */
static void retract(struct estimator *estimator, int64_t after_ns)
{
    struct checkpoint *kept = estimator->checkpoints;

    if (estimator->state == SEARCHING || estimator->anchor.fix.raw_ns <= after_ns)
        return;
    if (kept[0].fix.raw_ns > after_ns)
        kept[0] = kept[1];
    if (kept[0].fix.raw_ns == 0 || kept[0].fix.raw_ns > after_ns) {
        search(estimator, FASTCLOCK_DOUBT_AWAITS_UPDATE);
        return;
    }
    estimator->anchor = (struct anchor){kept[0].fix,        kept[0].rate,
                                        kept[0].rate_error, estimator->anchor.rate_expiry_ns,
                                        kept[0].fix,        kept[0].fix};
}

static void take_measurement(struct estimator *estimator, const struct source_report *report,
                             struct measurement measurement, struct outcome *outcome)
{
    const double drift = estimator->settings.max_drift;

    if (measurement.source_error != SOURCE_ERROR_UNUSED)
        measurement.error_ns += estimator->settings.source_error_ns;
    if (estimator->state == ANCHORED) {
        const bool is_narrower = anchor_is_wider(&estimator->anchor, &measurement, drift);
        const struct fix old = estimator->anchor.fix;
        const int64_t gap_ns = anchor_narrow(&estimator->anchor, &measurement, drift);
        if (gap_ns == 0 ? is_narrower : !measurement.only_narrows)
            *outcome = (struct outcome){gap_ns, report};
        if (memcmp(&old, &estimator->anchor.fix, sizeof old) != 0)
            outcome->narrowing = report;
    } else if (!measurement.only_narrows) {
        estimator->anchor = anchor_start(&measurement, drift);
        estimator->state = ANCHORED;
        estimator->doubt = FASTCLOCK_DOUBT_NONE;
        estimator->is_contradicted = false;
        outcome->decisive = report;
    }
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

/* UTC when the report was made: by its own measurement, if it has one. */
static int64_t utc_by(const struct source_report *report)
{
    const struct measurement *first = &report->measurements[0];

    return report->count > 0 ? ns_plus(first->utc_ns, report->raw_ns - first->raw_ns)
                             : report->realtime_ns;
}

/* An announcement outlives the time daemon that made it. Only a measurement takes it back, when no
 * source announces it any more, and not once the leap second may have passed. */
static void note_leap(struct estimator *estimator, const struct source_reports *reports)
{
    bool is_taken_back = false;

    for (size_t i = 0; i < reports->count; i++) {
        const struct source_report *report = &reports->each[i];
        const int64_t utc_ns = utc_by(report);
        if (report->is_leap_announced) {
            if (estimator->leap_utc_ns == 0)
                estimator->leap_utc_ns = ns_plus(utc_ns - utc_ns % NS_PER_DAY, NS_PER_DAY);
            return;
        }
        is_taken_back |=
            report->count > 0 && ns_minus(estimator->leap_utc_ns, utc_ns) > 2 * LARGEST_ERROR_NS;
    }
    if (is_taken_back)
        estimator->leap_utc_ns = 0;
}

/* All that a report says, apart from its measurements. */
static void note_report(struct estimator *estimator, const struct source_report *report,
                        int64_t raw_ns)
{
    if (report->is_in_touch && !lacks_bound(estimator, report))
        estimator->in_touch_until_ns =
            later_of(estimator->in_touch_until_ns,
                     raw_ns + (report->grace_ns != 0 ? report->grace_ns : USUAL_GRACE_NS));
    if (report->rests_on_past_samples && report->count > 0)
        note_gap(estimator, raw_ns);
    if (report->retracts_after_ns != 0)
        retract(estimator, report->retracts_after_ns);
}

struct outcome estimator_take(struct estimator *estimator, const struct source_reports *reports,
                              int64_t raw_ns)
{
    const struct source_report *end = reports->each + reports->count;
    struct outcome outcome = {0};

    note_leap(estimator, reports);
    for (const struct source_report *report = reports->each; report < end; report++)
        note_report(estimator, report, raw_ns);
    if (awaits_a_source(estimator, reports))
        return outcome;
    for (const struct source_report *report = reports->each; report < end; report++)
        for (size_t i = 0; i < report->count && outcome.gap_ns == 0; i++)
            if (may_take(estimator, report, &report->measurements[i]))
                take_measurement(estimator, report, report->measurements[i], &outcome);
    if (outcome.gap_ns != 0) {
        /* An assumption has failed, and there is no telling which of the two is wrong. */
        search(estimator, FASTCLOCK_DOUBT_CONTRADICTED);
        note_disturbance(estimator, raw_ns);
        estimator->is_contradicted = true;
    } else if (estimator->state == ANCHORED) {
        keep_checkpoint(estimator);
    }
    return outcome;
}

/* A source's trouble is named for as long as it lasts. */
void estimator_explain(struct estimator *estimator, const struct source_report *report)
{
    estimator->trouble = report->trouble == FASTCLOCK_DOUBT_NONE && lacks_bound(estimator, report)
                             ? FASTCLOCK_DOUBT_NO_BOUND
                             : report->trouble;
    if (estimator->state == SEARCHING && estimator->trouble != FASTCLOCK_DOUBT_NONE)
        estimator->doubt = estimator->trouble;
    else if (estimator->state == SEARCHING && estimator->doubt != FASTCLOCK_DOUBT_LEAP)
        estimator->doubt = estimator->is_contradicted ? FASTCLOCK_DOUBT_CONTRADICTED
                                                      : FASTCLOCK_DOUBT_AWAITS_UPDATE;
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
        .state = raw_ns > estimator->in_touch_until_ns ? FASTCLOCK_SYNC_FREE_RUNNING
                                                       : FASTCLOCK_SYNC_SYNCHRONIZED,
        .earliest_ns = ns_minus(now.utc_ns, now.error_ns),
        .latest_ns = ns_plus(now.utc_ns, now.error_ns),
        .earliest_rate = 1 + anchor->rate - anchor->rate_error - drift,
        .latest_rate = 1 + anchor->rate + anchor->rate_error + drift,
    };
}
