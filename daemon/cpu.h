/* Where the daemon runs, and how promptly. */
#ifndef FASTCLOCKD_CPU_H
#define FASTCLOCKD_CPU_H

#include <sched.h>
#include <stdbool.h>

struct placement {
    cpu_set_t allowed; /* as inherited, before any pinning */
    int wanted;        /* a CPU, or CPU_AUTO */
    int cpu;
};

void placement_start(struct placement *placement);

/* These two log why not. Pin only to a CPU that placement_allows. */
bool placement_allows(const struct placement *placement, int wanted);
bool placement_pin(struct placement *placement, int wanted);

/* Moves off a CPU that has gone offline, and back when the wanted one returns. */
void placement_keep(struct placement *placement);

/* Asks to run as soon as it wakes, on a busy machine too. Returns the scheduling that it got. */
const char *claim_priority(void);

#endif
