/* Notices whatever makes earlier measurements of UTC suspect. */
#ifndef FASTCLOCK_DAEMON_UTC_DISTURBANCES_H
#define FASTCLOCK_DAEMON_UTC_DISTURBANCES_H

#include "pause_watch.h"

enum disturbance {
    UNDISTURBED,
    /* The wall clock was set. The raw clock did not move, but the time daemon's samples have. */
    STEPPED,
    /* The raw clock has missed time or changed its rate: a suspend, a pause or a migration. */
    INTERRUPTED
};

/* Everything that shows a disturbance by changing. */
struct witnesses {
    int64_t realtime_offset_ns;
    int64_t boottime_offset_ns;
    bool has_vmclock;
    uint64_t disruption_marker; /* VMClock's: it changes at a restore or a migration */
    struct pause_watch watch;
};

/* Time that the raw clock has missed. */
struct pause {
    const char *kind;  /* "suspend", "pause" or "restore"; null for none */
    int64_t length_ns; /* 0 if that is not known */
};

static inline struct pause pause_between(const struct witnesses *then, const struct witnesses *now)
{
    if (now->boottime_offset_ns != then->boottime_offset_ns)
        return (struct pause){"suspend", now->boottime_offset_ns - then->boottime_offset_ns};
    if (then->has_vmclock && now->has_vmclock && now->disruption_marker != then->disruption_marker)
        return (struct pause){"restore", 0};
    if (now->watch.pauses != then->watch.pauses)
        return (struct pause){"pause", now->watch.pause_ns};
    return (struct pause){0};
}

#endif
