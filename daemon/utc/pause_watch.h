/* Notices a guest's pauses by a clock that its hypervisor keeps running meanwhile: the RTC, or
 * KVM's.
 *
 * It follows that clock's lead over the raw clock, which a pause lengthens. The RTC gives only
 * whole seconds, so it is read just before and just after each moment at which its second should
 * turn. No system calls. */
#ifndef FASTCLOCK_DAEMON_UTC_PAUSE_WATCH_H
#define FASTCLOCK_DAEMON_UTC_PAUSE_WATCH_H

#include "common/ns.h"

/* At some raw time between the first two, the clock was at `ns` or up to `step_ns` beyond it. */
struct witness_reading {
    int64_t before_ns, after_ns;
    int64_t ns, step_ns;
    /* The kernel is synchronised, and so sets this clock to realtime every 11 minutes. */
    bool follows_realtime;
    int64_t realtime_lead_ns; /* over raw */
    int64_t set_ahead_ns; /* of realtime, give or take half a second, if only its seconds are set */
};

/* What the kernel's setting does to an RTC. On most, and on any under an AMD CPU, the second goes
 * on turning at the same moments. */
enum rtc_setting {
    NO_SETTING,
    SECONDS_SET,
    PHASE_SET_TOO
};

/* Starts as zeros. Its times are raw. */
struct pause_watch {
    struct witness_reading last;
    int64_t least_ns, most_ns; /* the clock's lead, at that reading */
    int64_t checked_at_ns;     /* when a reading last ruled a pause out; 0 if none has */
    int64_t lost_at_ns;        /* when it last had to begin looking for the lead */
    uint32_t pauses;
    uint32_t blind_spells;    /* in which it could have missed one */
    int64_t pause_ns;         /* the last one's length, at the least */
    enum rtc_setting assumed; /* what it took the last jump for, and has yet to see confirmed */
};

void pause_watch_take(struct pause_watch *watch, const struct witness_reading *reading);

/* The next raw time at which a reading of the RTC would tell something. */
int64_t pause_watch_due_ns(const struct pause_watch *watch, int64_t raw_ns);

/* Whether it has ruled out a pause of 50 ms or more, up to a moment ago. The daemon was started
 * at `started_at_ns`. */
bool pause_watch_is_current(const struct pause_watch *watch, int64_t started_at_ns, int64_t raw_ns);
/* Whether it has a clock, and should be current soon. */
bool pause_watch_is_starting(const struct pause_watch *watch, int64_t started_at_ns,
                             int64_t raw_ns);

#endif
