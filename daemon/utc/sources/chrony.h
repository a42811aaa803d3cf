/* Measurements from chrony: the last sample of each server or reference clock that it follows. */
#ifndef FASTCLOCK_DAEMON_UTC_CHRONY_H
#define FASTCLOCK_DAEMON_UTC_CHRONY_H

#include "ask.h"
#include "daemon/utc/measurement.h"

/* More than any host has. It bounds the time that one round can take. */
#define MOST_CHRONY_SERVERS 64

/* When chrony last set its clock, as it sends that. */
struct PACKED reference_time {
    uint32_t high_s, low_s, ns;
};

/* What one round of questions found of chrony's own clock, which is realtime plus a correction. */
struct chrony_look {
    int64_t raw_ns; /* 0 for none */
    int64_t realtime_ns;
    double correction_s;
    double rate; /* at which chrony believes that UTC gains on raw */
    struct reference_time updated_at;
    int64_t strayed_ns; /* in all, its clock from that rate; chrony's own updates apart */
};

/* A server or a reference clock, and its last sample. */
struct chrony_server {
    uint8_t address[20];
    uint32_t offset_bits, age_s; /* by which a new sample is known */
    struct chrony_look before;   /* the last look that had not seen it */
    bool is_dated;
    struct measurement measurement;
};

/* Starts as zeros. */
struct chrony_source {
    uint32_t sequence;
    struct chrony_look last_look;
    int64_t in_touch_until_ns; /* raw */
    size_t server_count;
    struct chrony_server servers[MOST_CHRONY_SERVERS];
};

enum answer chrony_report(struct chrony_source *chrony, struct source_report *report);

#endif
