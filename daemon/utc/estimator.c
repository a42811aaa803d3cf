#include "estimator.h"

/* A daemon's conclusion can rest on its last eight samples, and one that steers by frequency takes
 * minutes to make up for a step. So none is taken for this long after a disturbance. */
#define HOLD_OFF_GAPS 8
#define LEAST_HOLD_OFF_NS (300 * NS_PER_S)
/* A longer gap was an outage, since no usual poll is that long. */
#define LONGEST_GAP_NS (2048 * NS_PER_S)
/* Two of the usual polls of 64 s, so that a time daemon which restarts does not raise an alert. */
#define USUAL_GRACE_NS (130 * NS_PER_S)
/* A source is asked every second, so this is two rounds without a report. */
#define PROVISIONAL_LIFE_NS (2500 * NS_PER_MS)
/* A source that has not answered for this long has gone, and its dispute ends. */
#define GONE_AFTER_NS (300 * NS_PER_S)
/* The kernel makes its leap up to a second after UTC's. */
#define LEAP_MARGIN_NS (2 * NS_PER_S)

#define EACH_ROW(row) for (size_t row = 0; (row) < SOURCE_ROWS; (row)++)

static void drop(struct estimator *estimator, size_t row, enum fastclock_doubt doubt)
{
    estimator->anchors[row] = estimator->sources[row].confirmed = (struct anchor){0};
    estimator->doubt = doubt;
}

static void drop_provisional_samples(struct estimator *estimator)
{
    EACH_ROW (row)
        estimator->anchors[row] = estimator->sources[row].confirmed;
}

/* An interval may rest on the old figures, which is safe only if they were the larger. */
void estimator_configure(struct estimator *estimator, const struct utc_settings *settings)
{
    if (settings->source_error_ns > estimator->settings.source_error_ns ||
        settings->max_drift > estimator->settings.max_drift ||
        (settings->source_error_ns == 0 && estimator->settings.source_error_ns != 0))
        EACH_ROW (row)
            drop(estimator, row, FASTCLOCK_DOUBT_AWAITS_UPDATE);
    estimator->settings = *settings;
}

static void note_disturbance(struct estimator *estimator, size_t row, int64_t raw_ns)
{
    estimator->sources[row].disturbed_at_ns = raw_ns;
    if (row == KERNEL_ROW)
        estimator->gap_then_ns = estimator->longest_gap_ns;
}

/* A step leaves the intervals alone, and only keeps earlier samples out. */
void estimator_disturb(struct estimator *estimator, enum disturbance disturbance, int64_t raw_ns)
{
    /* The kernel's own leap is a step too, but misleads no time daemon, which has ordered it. */
    if (disturbance == UNDISTURBED || (disturbance == STEPPED && raw_ns < estimator->leap_over_ns))
        return;
    EACH_ROW (row) {
        note_disturbance(estimator, row, raw_ns);
        if (disturbance == INTERRUPTED)
            drop(estimator, row, FASTCLOCK_DOUBT_AWAITS_UPDATE);
    }
}

/* Raw begins at 0, so an old measurement can be dated before that. */
static bool is_after(int64_t raw_ns, int64_t event_ns)
{
    return event_ns == 0 || raw_ns > event_ns;
}

static bool may_take(const struct estimator *estimator, const struct source_report *report,
                     const struct measurement *measurement)
{
    const int64_t hold_off_ns =
        report->rests_on_past_samples
            ? later_of(HOLD_OFF_GAPS * estimator->gap_then_ns, LEAST_HOLD_OFF_NS)
            : 0;

    return (measurement->source_error != SOURCE_ERROR_NEEDED ||
            estimator->settings.source_error_ns != 0) &&
           measurement->error_ns < LARGEST_ERROR_NS &&
           is_after(measurement->taken_after_ns, estimator->leap_over_ns) &&
           is_after(measurement->taken_after_ns - hold_off_ns,
                    estimator->sources[report->row].disturbed_at_ns);
}

/* Returns the gap if a sample contradicts its source's interval. That sample then stands in for the
 * interval, to be compared with the other sources'. Provisional samples come last in a report. */
static int64_t take_samples(struct estimator *estimator, const struct source_report *report)
{
    struct anchor *anchor = &estimator->anchors[report->row];
    const double drift = estimator->settings.max_drift;

    for (size_t i = 0; i < report->count; i++) {
        struct measurement sample = report->measurements[i];
        if (!may_take(estimator, report, &sample))
            continue;
        if (sample.source_error != SOURCE_ERROR_UNUSED)
            sample.error_ns += estimator->settings.source_error_ns;

        struct anchor next = *anchor;
        const int64_t gap_ns = anchor_exists(&next) ? anchor_narrow(&next, &sample, drift) : 0;
        const bool is_new = gap_ns != 0 || !anchor_exists(&next);
        if ((sample.only_narrows && is_new) || (sample.only_contradicts && gap_ns == 0))
            continue;
        *anchor = is_new ? anchor_start(&sample, drift) : next;
        if (gap_ns != 0)
            return gap_ns;
        if (!sample.is_provisional)
            estimator->sources[report->row].confirmed = *anchor;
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
    if (began_ns <= estimator->sources[KERNEL_ROW].disturbed_at_ns || estimator->gap_then_ns == 0)
        estimator->gap_then_ns = estimator->longest_gap_ns;
    estimator->concluded_at_ns = raw_ns;
}

/* All that a report says, apart from its samples. An announced leap second outlives the source that
 * announced it, and only that source takes it back, with a sample from well before midnight. */
static void note_report(struct estimator *estimator, const struct source_report *report,
                        int64_t raw_ns)
{
    struct evidence *source = &estimator->sources[report->row];
    const struct anchor *anchor = &source->confirmed;

    source->answered_at_ns = raw_ns;
    if (report->is_in_touch && !estimator_lacks_bound(estimator, report))
        estimator->in_touch_until_ns =
            later_of(estimator->in_touch_until_ns,
                     raw_ns + (report->grace_ns != 0 ? report->grace_ns : USUAL_GRACE_NS));
    if (report->rests_on_past_samples && report->count > 0)
        note_gap(estimator, raw_ns);
    if (report->is_leap_announced)
        source->announces_leap = true;
    else if (report->count > 0 && anchor_exists(anchor) &&
             (estimator->leap_utc_ns == 0 ||
              ns_minus(estimator->leap_utc_ns, anchor_at(anchor, raw_ns, 0).utc_ns) >
                  2 * LARGEST_ERROR_NS))
        source->announces_leap = false;
}

struct contradiction estimator_take(struct estimator *estimator,
                                    const struct source_reports *reports, int64_t raw_ns)
{
    const struct anchor *anchors = estimator->anchors;
    struct contradiction found = {0};
    struct fix now[SOURCE_ROWS];

    EACH_ROW (row)
        if (reports->unwanted_rows >> row & 1)
            estimator->sources[row] =
                (struct evidence){.disturbed_at_ns = estimator->sources[row].disturbed_at_ns};
    drop_provisional_samples(estimator);
    estimator->provisional_until_ns = raw_ns + PROVISIONAL_LIFE_NS;
    for (const struct source_report *report = reports->each;
         report < reports->each + reports->count && report->row < SOURCE_ROWS; report++) {
        note_report(estimator, report, raw_ns);

        const int64_t gap_ns = take_samples(estimator, report);
        if (gap_ns != 0)
            found =
                (struct contradiction){gap_ns, report->row, found.rows | 1u << report->row, true};
    }
    EACH_ROW (row) {
        now[row] = anchor_at(&anchors[row], raw_ns, estimator->settings.max_drift);
        for (size_t other = 0; other < row && anchor_exists(&anchors[row]); other++) {
            const int64_t gap_ns =
                anchor_exists(&anchors[other]) ? fix_gap_ns(&now[row], &now[other]) : 0;
            if (gap_ns == 0)
                continue;
            estimator->sources[row].is_disputed = estimator->sources[other].is_disputed = true;
            found.gap_ns = gap_ns;
            found.row = anchors[row].fix.raw_ns > anchors[other].fix.raw_ns ? row : other;
            found.rows |= 1u << row | 1u << other;
        }
    }
    /* An assumption has failed, and there is no telling which side is wrong. */
    EACH_ROW (row) {
        if (found.rows >> row & 1) {
            drop(estimator, row, FASTCLOCK_DOUBT_CONTRADICTED);
            note_disturbance(estimator, row, raw_ns);
        }
    }
    return found;
}

/* Any new intervals of the sides agree, since they would have been dropped if they did not. */
static bool is_in_dispute(struct estimator *estimator, int64_t raw_ns)
{
    EACH_ROW (row) {
        const struct evidence *source = &estimator->sources[row];
        if (source->is_disputed && !anchor_exists(&estimator->anchors[row]) &&
            raw_ns - source->answered_at_ns < GONE_AFTER_NS)
            return true;
    }
    EACH_ROW (row)
        estimator->sources[row].is_disputed = false;
    return false;
}

/* Each end moves on at the rate of the source that gave it. */
static struct utc_interval intersect(struct estimator *estimator, int64_t raw_ns)
{
    const double drift = estimator->settings.max_drift;
    struct utc_interval all = {.earliest_ns = INT64_MIN, .latest_ns = INT64_MAX};

    EACH_ROW (row) {
        const struct anchor *anchor = &estimator->anchors[row];
        if (!anchor_exists(anchor))
            continue;

        const struct fix now = anchor_at(anchor, raw_ns, drift);
        if (now.error_ns >= LARGEST_ERROR_NS) {
            drop(estimator, row, FASTCLOCK_DOUBT_UNSYNCHRONISED);
            continue;
        }
        all.state = raw_ns > estimator->in_touch_until_ns ? FASTCLOCK_SYNC_FREE_RUNNING
                                                          : FASTCLOCK_SYNC_SYNCHRONIZED;
        if (ns_minus(now.utc_ns, now.error_ns) > all.earliest_ns) {
            all.earliest_ns = ns_minus(now.utc_ns, now.error_ns);
            all.earliest_rate = 1 + anchor->rate - anchor->rate_error - drift;
        }
        if (ns_plus(now.utc_ns, now.error_ns) < all.latest_ns) {
            all.latest_ns = ns_plus(now.utc_ns, now.error_ns);
            all.latest_rate = 1 + anchor->rate + anchor->rate_error + drift;
        }
    }
    return all;
}

/* At a leap second UTC's count of seconds itself jumps, so no interval may live to see that.
 * Returns the midnight if it has dropped them, or else 0. */
static int64_t stop_for_leap(struct estimator *estimator, const struct utc_interval *now,
                             int64_t raw_ns)
{
    const int64_t next_midnight_ns =
        ns_plus(now->earliest_ns - now->earliest_ns % NS_PER_DAY, NS_PER_DAY);
    int64_t midnight_ns = 0;

    EACH_ROW (row)
        if (estimator->sources[row].announces_leap)
            midnight_ns = estimator->leap_utc_ns != 0
                              ? earlier_of(estimator->leap_utc_ns, next_midnight_ns)
                              : next_midnight_ns;
    estimator->leap_utc_ns = midnight_ns;
    if (midnight_ns == 0 ||
        ns_minus(midnight_ns, now->latest_ns) > INTERVAL_LIFE_NS + LEAP_MARGIN_NS)
        return 0;
    EACH_ROW (row) {
        drop(estimator, row, FASTCLOCK_DOUBT_LEAP);
        estimator->sources[row].announces_leap = false;
    }
    estimator->leap_utc_ns = 0;
    estimator->leap_over_ns =
        raw_ns + later_of(ns_minus(midnight_ns, now->earliest_ns), 0) + LEAP_MARGIN_NS;
    return midnight_ns;
}

struct utc_interval estimator_interval(struct estimator *estimator, int64_t raw_ns)
{
    if (raw_ns > estimator->provisional_until_ns)
        drop_provisional_samples(estimator);

    const struct utc_interval now = intersect(estimator, raw_ns);
    const bool is_known = now.state != FASTCLOCK_SYNC_UNKNOWN;
    const int64_t leap_utc_ns = is_known ? stop_for_leap(estimator, &now, raw_ns) : 0;

    if (is_in_dispute(estimator, raw_ns) || now.earliest_ns > now.latest_ns)
        return (struct utc_interval){.doubt = FASTCLOCK_DOUBT_CONTRADICTED,
                                     .leap_utc_ns = leap_utc_ns};
    if (!is_known || leap_utc_ns != 0)
        return (struct utc_interval){.doubt = estimator->doubt, .leap_utc_ns = leap_utc_ns};
    estimator->doubt = FASTCLOCK_DOUBT_AWAITS_UPDATE;
    return now;
}
