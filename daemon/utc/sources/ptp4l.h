/* Measurements from ptp4l: its last Sync, and what the grandmaster claims. They depend on neither
 * phc2sys nor the system clock. */
#ifndef FASTCLOCK_DAEMON_UTC_PTP4L_H
#define FASTCLOCK_DAEMON_UTC_PTP4L_H

#include "ptp_management.h"

/* A clock that a Sync's ingress may be on, as it was read in the last three rounds. */
struct port_clock {
    int number;                     /* N in /dev/ptpN, or -1 for realtime */
    struct phc_reading readings[3]; /* the oldest first; zeros if there is none */
};

enum timestamping {
    EITHER_TIMESTAMPS,
    SOFTWARE_TIMESTAMPS,
    HARDWARE_TIMESTAMPS
};

/* All that is forgotten when the grandmaster, its claims or the port change. */
struct ptp4l_run {
    size_t clock_count; /* 0 until they are found */
    struct port_clock clocks[1 + MOST_PORT_CLOCKS];
    bool has_sync;
    int64_t jitter_ns[2], jitter_began_ns; /* the largest in this period, and in the one before */
    enum fastclock_doubt trouble;
    struct measurement measurement; /* the last; zeros if there is none */
};

/* Starts as zeros. Its times are raw, but for the leap second's. */
struct ptp4l_source {
    struct ptp_link link;
    enum timestamping timestamping; /* it cannot change while ptp4l runs */

    struct data_sets last;
    int64_t last_round_ns;
    struct ptp4l_run run;
    int64_t leap_utc_ns; /* the midnight for which a leap second was last flagged */
    int16_t offset_before_leap_s;
    int64_t due_ns; /* a little after the next Sync, if the last round had one; else 0 */
};

/* An empty path means that there is no such ptp4l. */
void ptp4l_set_socket(struct ptp4l_source *ptp4l, size_t link, const char *path);

enum answer ptp4l_report(struct ptp4l_source *ptp4l, const struct source_settings *settings,
                         struct source_report *report);

#endif
