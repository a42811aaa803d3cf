/* The main loop's part in true time, and the only writer of the segment's bound on UTC. It never
 * blocks: other threads ask the time daemon and read the RTC, and hand it what they found. */
#ifndef FASTCLOCK_DAEMON_UTC_TRACKER_H
#define FASTCLOCK_DAEMON_UTC_TRACKER_H

#include "daemon/core/calibrator.h"
#include "estimator.h"

/* What a daemon leaves in the segment for its successor, so that a restart loses neither the anchor
 * nor the last disturbance. */
struct utc_memory {
    struct estimator estimator;
    struct witnesses witnesses;
    int64_t saved_at_ns; /* raw */
};

/* Starts as zeros. */
struct utc_tracker {
    bool has_started;
    struct utc_memory memory;
    enum fastclock_time_source source;
};

/* What the tracker is given at each wake-up. */
struct utc_inputs {
    struct utc_settings settings;
    const uint64_t *disruption_marker;  /* in VMClock's page; null if there is none */
    struct rtc_reading rtc;             /* the latest */
    const struct source_report *report; /* null if there is no new one */
    bool counter_jumped;
};

/* Call it after each of the calibrator's runs, with inputs from before that run. */
void utc_track(struct utc_tracker *tracker, const struct calibrator *calibrator,
               const struct utc_inputs *inputs);

/* Clients then find the state unknown. */
void utc_withdraw(struct fastclock_segment *segment, enum fastclock_doubt doubt);

#endif
