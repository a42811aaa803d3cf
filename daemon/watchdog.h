/* The watchdog thread. A real-time task can take the main thread's CPU for good; that thread can
 * then neither tick nor even die. The watchdog is free to run elsewhere, so it does three things.
 * It moves a starved main thread. It feeds systemd's watchdog only while that thread and
 * housekeeping both work. And it owns the coarse line, which the kernel therefore frees as soon as
 * the daemon is killed. */
#ifndef FASTCLOCK_DAEMON_WATCHDOG_H
#define FASTCLOCK_DAEMON_WATCHDOG_H

#include "mailbox.h"
#include "placement.h"

/* The log's, the housekeeping and the source thread, which follow the watchdog to whichever CPUs it
 * may use. */
#define HELPER_THREADS 3

struct watchdog {
    struct mailbox *mailbox;
    struct placement placement;
    pthread_t helpers[HELPER_THREADS];
    /* Its thread id; or 0, if the kernel will not free the line, for the reason in owner_error. */
    uint32_t tick_owner;
    int owner_error;
    bool has_started;
};

/* Returns 0, once tick_owner is known, or an errno value. */
int watchdog_start(struct watchdog *watchdog, const struct cpus *cpus);

/* Names the segment whose coarse line the kernel must free, or none. Call it while nobody ticks. */
void watchdog_set_segment(struct fastclock_segment *segment);

#endif
