/* Where the daemon's threads run, and how promptly. */
#ifndef FASTCLOCKD_CPU_H
#define FASTCLOCKD_CPU_H

#include <stdint.h>

#include "host/affinity.h"

/* Where the publishing thread is. After the start, only the guard uses this. */
struct placement {
    pthread_t thread;
    struct cpus inherited; /* its affinity before any pinning */
    struct cpus ordinary;  /* those of them that are not isolated; all, if none is ordinary */
    int wanted;            /* a CPU, or CPU_AUTO */
    int cpu;
    int64_t exile_ns;       /* how long it last had to keep off the wanted CPU */
    int64_t exile_until_ns; /* monotonic */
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
void placement_keep(struct placement *placement, int last_ran_on, int64_t now_ns);
/* Moves the starved thread to the caller's CPU, which evidently has time to spare. */
void placement_rescue(struct placement *placement, int64_t now_ns);

/* The calling thread asks to run as soon as it wakes. Returns the scheduling that it got. */
const char *claim_priority(void);
/* For a thread that may work for long, and must not keep the publishing one waiting. */
void take_ordinary_priority(void);

#endif
