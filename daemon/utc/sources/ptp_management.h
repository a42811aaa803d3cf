/* Asks ptp4l for its data sets, in IEEE 1588's management messages. All of them are GETs. */
#ifndef FASTCLOCK_DAEMON_UTC_PTP_MANAGEMENT_H
#define FASTCLOCK_DAEMON_UTC_PTP_MANAGEMENT_H

#include "ask.h"

/* Larger times and offsets could overflow when they are added. */
#define LARGEST_TIME_NS (INT64_MAX / 4)

enum {
    PORT_UNCALIBRATED = 8,
    PORT_SLAVE = 9
};

/* The bits of time_flags. */
enum {
    FLAGS_LEAP = 3,
    FLAG_UTC_OFFSET_VALID = 4,
    FLAG_PTP_TIMESCALE = 8,
    FLAG_TIME_TRACEABLE = 16
};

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
    int8_t log_announce_interval, log_delay_interval;
    uint8_t announce_timeout; /* in intervals: the oldest that its last Announce can be */
    bool uses_peer_delay;
    bool has_address;
    uint8_t address[6];
};

/* The way to one ptp4l. Starts as zeros, but for its number and its socket's path. */
struct ptp_link {
    size_t number;
    char path[PTP_PATH_BYTES];
    bool is_reached; /* it answered the last time, in this domain */
    uint8_t transport_specific, domain;
    uint16_t sequence;
};

/* The grandmaster's claims are heard after the Sync. It first finds ptp4l's domain, if need be. */
enum answer ptp_get_data_sets(struct ptp_link *link, const struct source_settings *settings,
                              struct data_sets *heard);

#endif
