/* How promptly the daemon's threads run: the priority that they ask for, and any CPU quota that
 * holds them back. */
#ifndef FASTCLOCK_DAEMON_SYSTEM_SCHEDULING_H
#define FASTCLOCK_DAEMON_SYSTEM_SCHEDULING_H

#include <stdint.h>

/* The calling thread asks to run as soon as it wakes. Returns the scheduling that it got. */
const char *claim_priority(void);
/* For a thread that may work for long, and must not keep the main thread waiting. */
void take_ordinary_priority(void);

struct cpu_quota {
    uint64_t ppm;         /* of one core; 0 if there is none */
    uint64_t throttlings; /* how often it has been used up */
};

/* The quota on the daemon's cgroup, or on one above it. If there are several, this gives the one
 * that has been used up most often. Only cgroup v2 is read. */
struct cpu_quota read_cpu_quota(void);

#endif
