/* The guard thread. A real-time task can take the publishing thread's CPU for good; the thread can
 * then neither tick nor even die. The guard is free to run elsewhere, so it does three things: it
 * moves a starved publishing thread, it feeds the watchdog only while that thread works, and it
 * owns the coarse line, which the kernel therefore frees as soon as the daemon is killed. */
#ifndef FASTCLOCKD_GUARD_H
#define FASTCLOCKD_GUARD_H

#include "cpu.h"
#include "daemon/core/crew.h"

/* The log's writer and the steward, which follow the guard to whichever CPUs it may use. */
#define GUARDED_HELPERS 2

struct guard {
    struct crew *crew;
    struct placement placement;
    pthread_t helpers[GUARDED_HELPERS];
    /* Its thread id; or 0, if the kernel will not free the line, for the reason in owner_error. */
    uint32_t tick_owner;
    int owner_error;
    bool has_started;
};

/* Returns 0, once tick_owner is known, or an errno value. */
int guard_start(struct guard *guard, const struct cpus *cpus);

/* Names the segment whose coarse line the kernel must free, or none. Call it while nobody ticks. */
void guard_set_segment(struct fastclock_segment *segment);

#endif
