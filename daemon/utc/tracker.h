/* The main loop's part in true time, and the only writer of the segment's bound on UTC. It never
 * blocks: other threads ask the time daemon and read the RTC, and hand it what they found. */
#ifndef FASTCLOCK_DAEMON_UTC_TRACKER_H
#define FASTCLOCK_DAEMON_UTC_TRACKER_H

#include "daemon/core/calibrator.h"
#include "error_log.h"
#include "withdrawal.h"

/* What a daemon leaves in the segment for its successor, so that a restart loses neither the
 * intervals nor the last disturbance. */
struct utc_memory {
    int64_t saved_at_ns; /* raw */
    struct witnesses witnesses;
    struct standing standing;
    struct step_history steps;
    struct estimator estimator; /* last, since only its first part is saved */
};

/* Starts as zeros. */
struct utc_tracker {
    int64_t started_at_ns; /* raw */
    struct utc_memory memory;
    struct error_log error_log;
    size_t leading_row; /* of the source that is named */
    enum fastclock_time_source source;
    enum fastclock_doubt trouble; /* that source's, at its last report */
    int64_t sampled_until_ns;     /* raw: until then, a source's next sample would show a pause */
    struct fastclock_reference reference;
    int64_t paused_at_ns; /* raw: when the last pause was noticed */
    int64_t leap_utc_ns;  /* the last leap second, which the estimator can stop for twice */

    /* As last published. */
    enum fastclock_sync state;
    enum fastclock_doubt doubt;
    int64_t state_began_ns; /* raw; 0 before the first */
};

/* What a wake-up found, for the caller to log. */
struct utc_events {
    bool source_changed;
    const struct fastclock_reference *reference; /* if it has changed; else null */
    struct pause pause;
    int64_t contradiction_ns; /* the gap between a measurement and the interval, or 0 */
    enum fastclock_time_source contradictor; /* whose measurement that was */
    int64_t leap_utc_ns; /* the midnight of a leap second that is about to come, or 0 */
    struct withdrawal withdrawal;
    bool state_changed; /* or the reason why it is unknown */

    enum fastclock_time_source source;
    enum fastclock_sync state, old_state;
    enum fastclock_doubt doubt; /* why it is unknown or runs free, if anything says */
    int64_t width_ns;
    int64_t old_state_lasted_ns; /* 0 if the state itself is as it was */
};

/* What the tracker is given at each wake-up. */
struct utc_inputs {
    struct utc_settings settings;
    bool is_off;
    bool may_be_paused;      /* it is a guest, and GuestPauses= does not vouch for it */
    bool trusts_first_bound; /* for tests: the clock was not stepped before this daemon started */
    const uint64_t *disruption_marker; /* in VMClock's page; null if there is none */
    const struct pause_watch *watch;
    const struct source_reports *reports; /* null if there are no new ones */
    bool was_stepped; /* the kernel says so, even if another step has undone it */
    bool counter_jumped;
    int64_t counter_gained_ns; /* on the raw clock, all at once, while the counter is unfit */
};

/* Call it after each of the calibrator's runs, with inputs from before that run. `events` starts
 * as zeros. */
void utc_track(struct utc_tracker *tracker, const struct calibrator *calibrator,
               const struct utc_inputs *inputs, struct utc_events *events);

/* The watch that the last daemon saved, so that a pause between the two shows; or else zeros. */
struct pause_watch utc_saved_watch(const struct fastclock_segment *segment);

/* Clients then find the state unknown. */
void utc_withdraw(struct fastclock_segment *segment, enum fastclock_doubt doubt);

#endif
