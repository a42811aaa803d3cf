/* Measurements from systemd-timesyncd: its last exchange with its server. */
#ifndef FASTCLOCK_DAEMON_UTC_TIMESYNCD_H
#define FASTCLOCK_DAEMON_UTC_TIMESYNCD_H

#include "ask.h"
#include "daemon/utc/measurement.h"

/* Starts as zeros. */
struct timesyncd_source {
    /* At the last look. */
    struct clock_reading looked_at; /* zeros before the first */
    int64_t to_slew_ns;
    uint64_t received_us;

    /* Of the exchange that was seen then. */
    struct measurement measurement;
};

enum answer timesyncd_report(struct timesyncd_source *timesyncd, struct source_report *report);

#endif
