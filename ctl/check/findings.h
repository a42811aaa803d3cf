/* What `check` makes of a host. No system calls. */
#ifndef FASTCLOCK_CTL_CHECK_FINDINGS_H
#define FASTCLOCK_CTL_CHECK_FINDINGS_H

#include "host/fitness.h"

struct host_facts {
    struct survey survey;
    struct core_comparison cores;
    char cpu_flags[96];  /* those that concern the counter */
    char hypervisor[32]; /* empty on bare metal */
    int io_uring_error;  /* 0 if it works */
    struct time_daemon_state time_daemon;
    int64_t tai_offset_s;
    bool has_old_ptp4l; /* it has a socket for commands, but no read-only one */
    bool is_utc_known;
    char utc[256];          /* in words */
    const char *utc_advice; /* if it is not known */
};

enum level {
    LEVEL_OK,
    LEVEL_NOTE,
    LEVEL_WARN,
    LEVEL_FAIL
};

enum topic {
    TOPIC_CPU,
    TOPIC_CLOCKSOURCE,
    TOPIC_HYPERVISOR,
    TOPIC_CORES,
    TOPIC_IO_URING,
    TOPIC_NTP,
    TOPIC_UTC,
    TOPIC_TAI,
    TOPIC_VERDICT,
    TOPICS
};

struct finding {
    const char *topic;
    enum level level;
    const char *advice; /* empty when all is well */
    char text[400];
};

/* The verdict's level is LEVEL_OK exactly when a daemon with Counter=auto would use the counter. */
void assess_host(const struct host_facts *facts, struct finding findings[TOPICS]);

#endif
