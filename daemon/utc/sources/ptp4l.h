/* Measurements from ptp4l: its last Sync, and what the grandmaster claims. They depend on neither
 * phc2sys nor the system clock. */
#ifndef FASTCLOCK_DAEMON_UTC_PTP4L_H
#define FASTCLOCK_DAEMON_UTC_PTP4L_H

#include "ask.h"

/* What one round of questions has heard, in IEEE 1588's words. */
struct data_sets {
    int64_t ingress_ns, master_offset_ns; /* of the last Sync */
    int64_t path_delay_ns;
    bool has_grandmaster;
    uint8_t grandmaster[8];
    uint8_t clock_class, clock_accuracy;
    uint16_t steps_removed;
    int16_t utc_offset_s;
    uint8_t time_flags;

    /* Of the port that follows the grandmaster; zeros if none does. */
    uint16_t port;
    uint8_t port_state;
    int8_t log_announce_interval;
    bool has_address;
    uint8_t address[6];
};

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
    size_t link;
    char path[PTP_PATH_BYTES];
    bool is_reached;
    uint8_t transport_specific, domain;
    uint16_t sequence;
    int64_t retry_ns;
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
