/* An interval that holds UTC, from the bound that the host's time daemon leaves in the kernel.
 *
 * Each update by the time daemon is an anchor: at that moment, UTC was within its bound of
 * realtime. From there the interval is carried along CLOCK_MONOTONIC_RAW, which nobody slews. So it
 * holds whatever is then done to the kernel's clock, even by a time daemon that is killed in
 * mid-slew. */
#ifndef FASTCLOCK_DAEMON_UTC_ESTIMATOR_H
#define FASTCLOCK_DAEMON_UTC_ESTIMATOR_H

#include "host/host.h"
#include "ntpd_corrections.h"

/* The kernel's clocks, read together, and the time daemon's state just before. */
struct kernel_reading {
    struct time_daemon_state daemon;
    int64_t raw_ns;
    int64_t realtime_ns;
    int64_t blur_ns; /* how far apart those two reads may have been */
};

/* At raw_ns, UTC was within error_ns of realtime_ns. */
struct anchor {
    int64_t raw_ns;
    int64_t realtime_ns;
    int64_t error_ns;
};

struct utc_settings {
    double max_drift;        /* a fraction */
    int64_t source_error_ns; /* 0 if the operator has stated none */
};

/* Starts as zeros. */
struct estimator {
    enum fastclock_doubt doubt;
    int64_t realtime_offset_ns; /* at the last reading; its caller keeps these two */
    int64_t boottime_offset_ns;
    bool has_last;
    struct kernel_reading last;
    bool has_anchor;
    struct anchor anchor;
    int64_t update_gap_ns; /* between the last two anchors; 0 before the second */

    bool uses_pll; /* as the time daemon last did while it was synchronised */
    struct ntpd_corrections corrections;

    /* A time daemon that goes by its past samples can state too small a bound for this many more
     * updates, because the clock has moved under it. */
    int misled_updates;
    bool has_before_step;
    struct anchor before_step; /* which still holds, since a step does not move raw */

    /* UTC runs 1 + rate times as fast as raw, give or take rate_error and the drift. */
    struct anchor baseline, next_baseline;
    double rate, rate_error;
    int64_t rate_expiry_ns; /* raw */
};

/* The interval at one raw time, and how fast each end moves from there. */
struct utc_interval {
    enum fastclock_sync state;
    int64_t earliest_ns, latest_ns;
    double earliest_rate, latest_rate;
};

/* For the first reading only: `may_be_stale` says that the host has been suspended or moved since
 * boot, so a bound that is already there may be from before that. */
void estimator_observe(struct estimator *estimator, const struct utc_settings *settings,
                       const struct kernel_reading *now, bool may_be_stale);

/* After a resume or a counter jump, or a step that is neither. Nothing is known at least until the
 * time daemon's next update. */
void estimator_forget(struct estimator *estimator, const struct utc_settings *settings,
                      bool is_only_step);

struct utc_interval estimator_interval(const struct estimator *estimator,
                                       const struct utc_settings *settings, int64_t raw_ns);

/* How long a client may use an interval. */
#define INTERVAL_LIFE_NS NS_PER_S

#endif
