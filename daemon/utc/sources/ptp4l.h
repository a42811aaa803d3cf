/* Measurements from ptp4l: its last Sync, and what the grandmaster claims. They depend on neither
 * phc2sys nor the system clock. */
#ifndef FASTCLOCK_DAEMON_UTC_PTP4L_H
#define FASTCLOCK_DAEMON_UTC_PTP4L_H

#include "ptp_management.h"
#include "ptp_queue.h"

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

/* All that is forgotten when the grandmaster or the port changes. */
struct ptp4l_path {
    size_t clock_count; /* 0 until they are found */
    struct port_clock clocks[1 + MOST_PORT_CLOCKS];
    struct queue_watch queue;
    int64_t synced_at_ns;         /* the last Sync that could be dated */
    enum fastclock_doubt trouble; /* why the last Sync gave no sample */
};

/* The samples since the grandmaster's claims last changed, or ptp4l last failed to answer. A sample
 * is provisional until an Announce from after it has repeated those claims. Zeros stand for none.
 */
struct ptp4l_run {
    int64_t began_ns;
    struct measurement confirmed; /* the last that was */
    struct measurement waiting;   /* the next that will be */
    struct measurement latest;
};

/* Starts as zeros. Its times are raw, but for the leap second's. */
struct ptp4l_source {
    struct ptp_link link;
    enum timestamping timestamping; /* it cannot change while ptp4l runs */

    struct data_sets last;
    struct ptp4l_path path;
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
