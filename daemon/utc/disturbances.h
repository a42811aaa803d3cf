/* Notices whatever makes earlier measurements of UTC suspect. */
#ifndef FASTCLOCK_DAEMON_UTC_DISTURBANCES_H
#define FASTCLOCK_DAEMON_UTC_DISTURBANCES_H

#include "common/ns.h"

enum disturbance {
    UNDISTURBED,
    /* The wall clock was set. The raw clock did not move, but the time daemon's samples have. */
    STEPPED,
    /* The raw clock has missed time or changed its rate: a suspend, a pause or a migration. */
    INTERRUPTED
};

/* The real-time clock, which a hypervisor keeps running while it has a guest paused. */
struct rtc_reading {
    int64_t raw_ns;  /* just before it was read; 0 if there is none */
    int64_t blur_ns; /* how long that took */
    int64_t rtc_ns;  /* whole seconds */
    int64_t realtime_ns;
    bool follows_realtime; /* the kernel is synchronised, and so sets it every 11 minutes */
};

/* Everything that shows a disturbance by changing. */
struct witnesses {
    int64_t realtime_offset_ns;
    int64_t boottime_offset_ns;
    bool has_vmclock;
    uint64_t disruption_marker; /* VMClock's: it changes at a restore or a migration */
    struct rtc_reading rtc;
};

/* Time that the raw clock has missed. */
struct pause {
    const char *kind;  /* "suspend", "pause" or "restore"; null for none */
    int64_t length_ns; /* 0 if that is not known */
};

struct pause pause_between(const struct witnesses *then, const struct witnesses *now);

#endif
