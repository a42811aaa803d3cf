#include "estimator.h"

#include <math.h>
#include <stdlib.h>

/* The kernel adds this to maxerror at each whole second of realtime, or at most a jiffy later. */
#define GROWTH_US 500
#define LONGEST_JIFFY_NS (20 * NS_PER_MS)
/* The kernel's own assumption: no oscillator is further than this from its nominal rate. */
#define NOMINAL_TOLERANCE 500e-6
/* The kernel cuts an offset down to this, so a larger one cannot be told from it. */
#define LARGEST_OFFSET_NS (500 * NS_PER_MS)
/* ntpd and ntpsec start by setting both errors to 16. They mean seconds, that is no bound yet, but
 * the fields are in microseconds. */
#define NTPD_NO_ERROR_YET_US 16
/* UTC's rate against the raw clock is measured over a span of between one and two of these. */
#define BASELINE_NS (1800 * NS_PER_S)
/* The reference counts as lost after this many of its usual gaps. The least wait covers two polls
 * at the usual 64 s, which follow a burst at start; the most, two at the longest usual 1,024 s. */
#define SILENT_GAPS 8
#define LEAST_SILENCE_NS (130 * NS_PER_S)
#define MOST_SILENCE_NS (2100 * NS_PER_S)
/* chrony keeps at least six samples, and its fit has caught up once half are new. */
#define CHRONY_MISLED_UPDATES 3
/* After a resume or a counter jump nothing is left to check that fit against, so every one of the
 * 64 samples that chrony can keep must be new. */
#define CHRONY_MOST_SAMPLES 64
/* ntpd may go on choosing samples from before an event until the last has left its filter. */
#define NTPD_MISLED_UPDATES (NTPD_SAMPLES - 1)

static void lose_anchor(struct estimator *estimator, enum fastclock_doubt doubt)
{
    estimator->has_anchor = false;
    estimator->doubt = doubt;
}

static int64_t error_at(const struct estimator *estimator, double drift, int64_t raw_ns)
{
    return estimator->anchor.error_ns + (int64_t)ceil((double)(raw_ns - estimator->anchor.raw_ns) *
                                                      (drift + estimator->rate_error));
}

static int64_t middle_at(const struct estimator *estimator, int64_t raw_ns)
{
    const int64_t elapsed_ns = raw_ns - estimator->anchor.raw_ns;

    return estimator->anchor.realtime_ns + elapsed_ns +
           llround((double)elapsed_ns * estimator->rate);
}

static bool is_unsynchronised(const struct time_daemon_state *daemon)
{
    return daemon->max_error_us < 0 || daemon->max_error_us >= UNSYNCHRONISED_ERROR_US ||
           llabs(daemon->offset_ns) >= LARGEST_OFFSET_NS - NS_PER_MS ||
           (daemon->estimated_error_us == NTPD_NO_ERROR_YET_US &&
            daemon->max_error_us % GROWTH_US == NTPD_NO_ERROR_YET_US);
}

/* For how many updates the time daemon may go on using samples from before an event. One that had
 * synchronised the kernel has such samples, even if we have taken no anchor from it yet. A leap
 * second misleads no one, since the time daemon has ordered it. */
static int updates_to_doubt(const struct estimator *estimator, bool is_only_step)
{
    const bool was_synchronised = estimator->has_last &&
                                  !is_unsynchronised(&estimator->last.daemon) &&
                                  estimator->doubt != FASTCLOCK_DOUBT_LEAP;

    if (!estimator->has_anchor && !was_synchronised && estimator->misled_updates == 0)
        return 0;
    if (estimator->uses_pll)
        return NTPD_MISLED_UPDATES;
    return is_only_step ? (int)later_of(estimator->misled_updates, CHRONY_MISLED_UPDATES)
                        : CHRONY_MOST_SAMPLES;
}

/* The next reading may still show an update from before the event. So it gives no anchor, and only
 * serves to recognise the update after it. */
void estimator_forget(struct estimator *estimator, const struct utc_settings *settings,
                      bool is_only_step)
{
    const int64_t raw_ns = estimator->last.raw_ns;
    struct estimator next = {.doubt = FASTCLOCK_DOUBT_AWAITS_UPDATE,
                             .corrections = estimator->corrections,
                             .uses_pll = estimator->uses_pll,
                             .misled_updates = updates_to_doubt(estimator, is_only_step)};

    if (is_only_step && estimator->has_anchor && estimator->doubt == FASTCLOCK_DOUBT_NONE) {
        next.has_before_step = true;
        next.before_step = (struct anchor){raw_ns, middle_at(estimator, raw_ns),
                                           error_at(estimator, settings->max_drift, raw_ns)};
    } else if (is_only_step) {
        next.has_before_step = estimator->has_before_step;
        next.before_step = estimator->before_step;
    }
    *estimator = next;
}

/* Widens a doubtful anchor to take in what was known before the step. It then holds UTC if either
 * of the two does. */
static void take_in(struct anchor *anchor, const struct anchor *before, double drift)
{
    const int64_t elapsed_ns = anchor->raw_ns - before->raw_ns;
    const int64_t middle_ns = before->realtime_ns + elapsed_ns;
    const int64_t error_ns =
        before->error_ns + (int64_t)ceil((double)elapsed_ns * (drift + NOMINAL_TOLERANCE));
    const int64_t earliest_ns =
        earlier_of(anchor->realtime_ns - anchor->error_ns, middle_ns - error_ns);
    const int64_t latest_ns =
        later_of(anchor->realtime_ns + anchor->error_ns, middle_ns + error_ns);

    anchor->error_ns = (latest_ns - earliest_ns) / 2 + 1;
    anchor->realtime_ns = earliest_ns + (latest_ns - earliest_ns) / 2;
}

static void restart_rate(struct estimator *estimator, const struct anchor *anchor)
{
    estimator->baseline = estimator->next_baseline = *anchor;
    estimator->rate = 0;
    estimator->rate_error = NOMINAL_TOLERANCE;
    estimator->update_gap_ns = 0;
}

/* Two anchors bound UTC's mean rate between them. The kernel's own rate cannot serve, since it also
 * holds whatever slew is under way. */
static void measure_rate(struct estimator *estimator, const struct anchor *anchor)
{
    const int64_t span_ns = anchor->raw_ns - estimator->baseline.raw_ns;
    const double error =
        (double)(anchor->error_ns + estimator->baseline.error_ns) / (double)span_ns;

    if (error <
        (anchor->raw_ns > estimator->rate_expiry_ns ? NOMINAL_TOLERANCE : estimator->rate_error)) {
        estimator->rate =
            (double)(anchor->realtime_ns - estimator->baseline.realtime_ns - span_ns) /
            (double)span_ns;
        estimator->rate_error = error;
        estimator->rate_expiry_ns = anchor->raw_ns + BASELINE_NS;
    }
    /* The first anchors are often far wider than those that follow. */
    if (anchor->error_ns < estimator->baseline.error_ns / 4) {
        estimator->baseline = estimator->next_baseline = *anchor;
    } else if (anchor->raw_ns - estimator->next_baseline.raw_ns > BASELINE_NS) {
        estimator->baseline = estimator->next_baseline;
        estimator->next_baseline = *anchor;
    }
}

static void take_anchor(struct estimator *estimator, double drift, const struct anchor *anchor)
{
    /* Two statements that cannot both be true mean that an assumption has failed. Nothing is then
     * claimed until two in a row agree. */
    const bool contradicts =
        estimator->has_anchor && llabs(anchor->realtime_ns - middle_at(estimator, anchor->raw_ns)) >
                                     anchor->error_ns + error_at(estimator, drift, anchor->raw_ns);

    if (!estimator->has_anchor || contradicts) {
        restart_rate(estimator, anchor);
    } else {
        estimator->update_gap_ns =
            later_of(anchor->raw_ns - estimator->anchor.raw_ns, estimator->update_gap_ns / 2);
        measure_rate(estimator, anchor);
    }
    estimator->anchor = *anchor;
    estimator->has_anchor = true;
    estimator->doubt = contradicts ? FASTCLOCK_DOUBT_CONTRADICTED : FASTCLOCK_DOUBT_NONE;
}

/* The most that the kernel itself can have added to maxerror since the last reading. */
static int64_t most_growth_us(const struct estimator *estimator, const struct kernel_reading *now)
{
    if (!estimator->has_last)
        return UNSYNCHRONISED_ERROR_US;
    return GROWTH_US *
           ((now->realtime_ns + now->blur_ns) / NS_PER_S -
            (estimator->last.realtime_ns - estimator->last.blur_ns - LONGEST_JIFFY_NS) / NS_PER_S);
}

static bool is_update(const struct estimator *estimator, const struct kernel_reading *now)
{
    const int64_t growth_us = now->daemon.max_error_us - estimator->last.daemon.max_error_us;

    return growth_us < 0 || growth_us % GROWTH_US != 0 ||
           growth_us > most_growth_us(estimator, now) ||
           now->daemon.estimated_error_us != estimator->last.daemon.estimated_error_us;
}

/* How far the kernel's clock may have moved against UTC since the update, whenever that came. */
static int64_t unseen_ns(const struct estimator *estimator, const struct utc_settings *settings,
                         const struct kernel_reading *now)
{
    if (!estimator->has_last)
        return GROWTH_US * NS_PER_US; /* maxerror has grown up to the last whole second */

    const int64_t gap_ns = now->raw_ns - estimator->last.raw_ns;
    const double rate = estimator->has_anchor ? estimator->rate : 0;
    const double rate_error = estimator->has_anchor ? estimator->rate_error : NOMINAL_TOLERANCE;
    const double slewed_ns =
        (double)(now->realtime_ns - estimator->last.realtime_ns - gap_ns) - (double)gap_ns * rate;
    return (int64_t)ceil(fabs(slewed_ns) + (double)gap_ns * (settings->max_drift + rate_error)) +
           estimator->last.blur_ns;
}

/* The kernel takes each second's share, at most a quarter, off the offset before it slews that. */
static int64_t still_to_slew_ns(const struct time_daemon_state *daemon)
{
    return llabs(daemon->offset_ns) * 4 / 3 + llabs(daemon->adjtime_ns) +
           (daemon->adjtime_ns != 0 ? GROWTH_US * NS_PER_US : 0);
}

/* How far ntpd's own corrections may have moved the clock since the sample behind this update. */
static int64_t corrected_ns(struct estimator *estimator, const struct kernel_reading *now)
{
    const double last_ppm = (estimator->has_last ? &estimator->last : now)->daemon.rate_ppm;
    const struct correction correction = {now->raw_ns, still_to_slew_ns(&now->daemon),
                                          fabs(now->daemon.rate_ppm - last_ppm) * 1e-6};

    return ntpd_corrections_add(&estimator->corrections, correction,
                                now->daemon.estimated_error_us * NS_PER_US);
}

static void take_update(struct estimator *estimator, const struct utc_settings *settings,
                        const struct kernel_reading *now)
{
    const struct time_daemon_state *daemon = &now->daemon;
    /* timesyncd and phc2sys reset maxerror to 0, which says nothing about their source. */
    const bool was_reset = daemon->max_error_us % GROWTH_US == 0 &&
                           daemon->max_error_us <= most_growth_us(estimator, now);

    if (was_reset && settings->source_error_ns == 0) {
        lose_anchor(estimator, FASTCLOCK_DOUBT_NO_BOUND);
        return;
    }
    /* maxerror is cut to whole microseconds. */
    const int64_t stated_ns =
        (daemon->max_error_us + 1) * NS_PER_US + (was_reset ? settings->source_error_ns : 0);
    struct anchor anchor = {now->raw_ns, now->realtime_ns,
                            stated_ns + still_to_slew_ns(daemon) +
                                unseen_ns(estimator, settings, now) + now->blur_ns};

    if (daemon->uses_pll && !was_reset)
        anchor.error_ns += corrected_ns(estimator, now);
    else
        estimator->corrections.count = 0;

    /* A daemon that resets its bound goes by its newest sample alone. */
    if (was_reset || estimator->misled_updates == 0) {
        estimator->misled_updates = 0;
        estimator->has_before_step = false;
    } else {
        estimator->misled_updates--;
        if (!estimator->has_before_step) {
            lose_anchor(estimator, FASTCLOCK_DOUBT_AWAITS_UPDATE);
            return;
        }
        take_in(&anchor, &estimator->before_step, settings->max_drift);
    }
    take_anchor(estimator, settings->max_drift, &anchor);
}

/* At a leap second UTC's count of seconds itself jumps. No interval may live to see that. */
static bool is_near_leap(const struct estimator *estimator, const struct utc_settings *settings,
                         const struct kernel_reading *now)
{
    int64_t margin_ns = INTERVAL_LIFE_NS + 2 * NS_PER_S;

    if (estimator->has_anchor)
        margin_ns += error_at(estimator, settings->max_drift, now->raw_ns) +
                     llabs(middle_at(estimator, now->raw_ns) - now->realtime_ns);
    return now->daemon.is_leap_announced &&
           (now->realtime_ns + margin_ns) % NS_PER_DAY <= 2 * margin_ns;
}

void estimator_observe(struct estimator *estimator, const struct utc_settings *settings,
                       const struct kernel_reading *now, bool may_be_stale)
{
    /* At our start the last update is of unknown age. The kernel's growth covers that, unless the
     * clock has been running off at more than the rate that it assumes. */
    const bool trusts_old_bound = !estimator->has_last &&
                                  estimator->doubt == FASTCLOCK_DOUBT_NONE && !may_be_stale &&
                                  fabs(now->daemon.rate_ppm) * 1e-6 <= NOMINAL_TOLERANCE;

    if (now->daemon.error != 0)
        lose_anchor(estimator, FASTCLOCK_DOUBT_REFUSED);
    else if (is_unsynchronised(&now->daemon))
        lose_anchor(estimator, FASTCLOCK_DOUBT_UNSYNCHRONISED);
    else if (trusts_old_bound || (estimator->has_last && is_update(estimator, now)))
        take_update(estimator, settings, now);
    else if (!estimator->has_last)
        estimator->doubt = FASTCLOCK_DOUBT_AWAITS_UPDATE;

    if (is_near_leap(estimator, settings, now)) {
        estimator->has_before_step = false;
        if (estimator->has_anchor)
            lose_anchor(estimator, FASTCLOCK_DOUBT_LEAP);
    }
    if (estimator->has_anchor && error_at(estimator, settings->max_drift, now->raw_ns) >=
                                     UNSYNCHRONISED_ERROR_US * NS_PER_US)
        lose_anchor(estimator, FASTCLOCK_DOUBT_UNSYNCHRONISED);
    if (!is_unsynchronised(&now->daemon))
        estimator->uses_pll = now->daemon.uses_pll;
    estimator->last = *now;
    estimator->has_last = now->daemon.error == 0;
}

struct utc_interval estimator_interval(const struct estimator *estimator,
                                       const struct utc_settings *settings, int64_t raw_ns)
{
    if (!estimator->has_anchor || estimator->doubt != FASTCLOCK_DOUBT_NONE)
        return (struct utc_interval){.state = FASTCLOCK_SYNC_UNKNOWN};

    const int64_t middle_ns = middle_at(estimator, raw_ns),
                  error_ns = error_at(estimator, settings->max_drift, raw_ns);
    const double drift = settings->max_drift + estimator->rate_error;
    const int64_t patience_ns =
        estimator->update_gap_ns == 0
            ? MOST_SILENCE_NS
            : earlier_of(later_of(SILENT_GAPS * estimator->update_gap_ns, LEAST_SILENCE_NS),
                         MOST_SILENCE_NS);
    return (struct utc_interval){
        .state = raw_ns - estimator->anchor.raw_ns > patience_ns ? FASTCLOCK_SYNC_FREE_RUNNING
                                                                 : FASTCLOCK_SYNC_SYNCHRONIZED,
        .earliest_ns = middle_ns - error_ns,
        .latest_ns = middle_ns + error_ns,
        .earliest_rate = 1 + estimator->rate - drift,
        .latest_rate = 1 + estimator->rate + drift,
    };
}
