/* Measurements from systemd-timesyncd: its last exchange with its server. */
#ifndef FASTCLOCK_DAEMON_UTC_TIMESYNCD_H
#define FASTCLOCK_DAEMON_UTC_TIMESYNCD_H

#include "ask.h"
#include "measurement.h"

/* Starts as zeros. */
struct timesyncd_source {
    /* At the last look. */
    bool has_looked;
    int64_t looked_at_ns; /* raw */
    int64_t to_slew_ns;
    uint64_t received_us;

    /* Of the exchange that was seen then. */
    int64_t taken_after_ns;  /* raw */
    int64_t earlier_slew_ns; /* what the exchange before it may still have moved the clock by */
};

enum answer timesyncd_report(struct timesyncd_source *timesyncd, struct source_report *report);

#endif
