/* True time's state machine: which measurements to believe, and what to say meanwhile.
 *
 *   SEARCHING --a measurement from after the last disturbance--> ANCHORED
 *   ANCHORED --an interruption, a leap second, a contradiction, or 16 s of error--> SEARCHING
 *
 * A step leaves the anchor alone, and only keeps earlier samples out. All sources narrow the one
 * anchor, and none is known here by name. */
#ifndef FASTCLOCK_DAEMON_UTC_ESTIMATOR_H
#define FASTCLOCK_DAEMON_UTC_ESTIMATOR_H

#include "anchor.h"
#include "disturbances.h"

/* How long a client may use an interval. */
#define INTERVAL_LIFE_NS NS_PER_S

struct utc_settings {
    double max_drift;        /* a fraction */
    int64_t source_error_ns; /* 0 if the operator has stated none */
};

enum estimator_state {
    SEARCHING,
    ANCHORED
};

/* The anchor as it once was, to go back to if later measurements are retracted. */
struct checkpoint {
    struct fix fix; /* zeros if there is none */
    double rate, rate_error;
};

/* Starts as zeros. Its times are raw. It holds no pointer, since it is saved for a successor. */
struct estimator {
    enum estimator_state state;
    enum fastclock_doubt doubt;   /* while searching: why */
    enum fastclock_doubt trouble; /* the source's, at its last report */
    bool is_contradicted;         /* and no anchor has been found since */
    struct utc_settings settings;
    struct anchor anchor;
    struct checkpoint checkpoints[2]; /* the newer first */
    int64_t disturbed_at_ns;          /* 0 if it never was */
    int64_t in_touch_until_ns;        /* the state is free-running from then on */
    int64_t concluded_at_ns;          /* the last measurement that rested on past samples */
    int64_t longest_gap_ns;           /* between two of those */
    int64_t gap_then_ns;              /* the same, as it was at the last disturbance */
    int64_t leap_utc_ns;              /* the midnight of an announced leap second, or 0 */
    int64_t leap_over_ns;             /* by when the last one had certainly passed */
};

/* The interval at one raw time, and how fast each end moves from there. */
struct utc_interval {
    enum fastclock_sync state;
    int64_t earliest_ns, latest_ns;
    double earliest_rate, latest_rate;
    int64_t leap_utc_ns; /* if it has just become unknown for a leap second: that midnight */
};

void estimator_configure(struct estimator *estimator, const struct utc_settings *settings);
void estimator_disturb(struct estimator *estimator, enum disturbance disturbance, int64_t raw_ns);
/* What one round of reports came to. */
struct outcome {
    int64_t gap_ns; /* between the interval and a measurement that contradicts it, or 0 */
    /* The report with that measurement; or else the one that alone gives the narrowest interval.
     * Null if none is narrower than what was known. */
    const struct source_report *decisive;
    const struct source_report *narrowing; /* the last that moved either end; or null */
};

struct outcome estimator_take(struct estimator *estimator, const struct source_reports *reports,
                              int64_t raw_ns);
/* Takes the reason for an unknown or free-running state from this one of those reports. */
void estimator_explain(struct estimator *estimator, const struct source_report *report);

/* This is also what ends an anchor that has grown too wide, or come near a leap second. */
struct utc_interval estimator_interval(struct estimator *estimator, int64_t raw_ns);

#endif
