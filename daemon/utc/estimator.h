/* Which measurements of UTC to believe.
 *
 * Each source has an interval of its own. Only that source's samples narrow it, and it widens with
 * the drift whether the source answers or not. True time is the intersection of those intervals.
 *
 * An interval that is contradicted is dropped. If another source contradicted it, the two are in
 * dispute, and true time is unknown until both have new intervals that agree, or one has gone. */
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

/* What is known from one source. */
struct evidence {
    struct anchor confirmed; /* from its samples that are not provisional */
    int64_t disturbed_at_ns; /* no sample from before this is taken; 0 for no limit */
    int64_t answered_at_ns;
    bool is_disputed, announces_leap;
};

/* Starts as zeros. Its times are raw. All that comes before `anchors` is saved for a successor. */
struct estimator {
    struct evidence sources[SOURCE_ROWS];
    struct utc_settings settings;
    enum fastclock_doubt doubt; /* why an interval was last dropped */
    int64_t in_touch_until_ns;  /* the state is free-running from then on */
    int64_t concluded_at_ns;    /* the last measurement that rested on past samples */
    int64_t longest_gap_ns;     /* between two of those */
    int64_t gap_then_ns;        /* the same, as it was at the last disturbance */
    int64_t leap_utc_ns;        /* the midnight of an announced leap second, or 0 */
    int64_t leap_over_ns;       /* by when the last one had certainly passed */

    struct anchor anchors[SOURCE_ROWS]; /* each source's, with its provisional samples */
    int64_t provisional_until_ns;       /* when those lapse, unless a report repeats them */
};

/* The interval at one raw time, and how fast each end moves from there. */
struct utc_interval {
    enum fastclock_sync state;
    enum fastclock_doubt doubt; /* if it is unknown */
    int64_t earliest_ns, latest_ns;
    double earliest_rate, latest_rate;
    int64_t leap_utc_ns; /* if it has just become unknown for a leap second: that midnight */
};

struct contradiction {
    int64_t gap_ns;        /* 0 if there is none */
    size_t row;            /* of the source whose sample brought it */
    unsigned rows;         /* a bit for each source whose interval was dropped */
    bool is_of_one_source; /* a source contradicted itself, whatever else it did */
};

void estimator_configure(struct estimator *estimator, const struct utc_settings *settings);
void estimator_disturb(struct estimator *estimator, enum disturbance disturbance, int64_t raw_ns);
struct contradiction estimator_take(struct estimator *estimator,
                                    const struct source_reports *reports, int64_t raw_ns);

/* This is also what ends an interval that has grown too wide, or come near a leap second. */
struct utc_interval estimator_interval(struct estimator *estimator, int64_t raw_ns);

static inline bool estimator_lacks_bound(const struct estimator *estimator,
                                         const struct source_report *report)
{
    return report->states_no_error && estimator->settings.source_error_ns == 0;
}

#endif
