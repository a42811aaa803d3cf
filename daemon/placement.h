/* Which CPUs the daemon's threads run on. */
#ifndef FASTCLOCK_DAEMON_PLACEMENT_H
#define FASTCLOCK_DAEMON_PLACEMENT_H

#include <stdint.h>

#include "host/affinity.h"

/* Where the main thread is. After the start, only the watchdog uses this. */
struct placement {
    pthread_t thread;
    struct cpus inherited; /* its affinity before any pinning */
    struct cpus ordinary;  /* those of them that are not isolated; all, if none is ordinary */
    int wanted;            /* a CPU, or CPU_AUTO */
    int cpu;
    int64_t backoff_ns;       /* how long it last had to keep off the wanted CPU */
    int64_t backoff_until_ns; /* monotonic */
};

/* Whether the kernel would let this process run there. Logs why not. */
bool cpu_is_permitted(int wanted);

/* For the calling thread. */
void placement_start(struct placement *placement);
/* Logs why not. */
bool placement_pin(struct placement *placement, int wanted);

/* For the other threads: more than one CPU where possible, so that no one task can starve them. */
struct cpus placement_for_helpers(const struct placement *placement);

/* Moves off a CPU that has gone offline, and back to the wanted one when it may. */
void placement_maintain(struct placement *placement, int last_ran_on, int64_t now_ns);
/* Moves the starved thread to the caller's CPU, which evidently has time to spare. */
void placement_move_here(struct placement *placement, int64_t now_ns);

#endif
