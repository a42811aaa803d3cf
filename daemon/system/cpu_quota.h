/* The CPU quota on the daemon's cgroup, or on one above it. Only cgroup v2 is read. */
#ifndef FASTCLOCK_DAEMON_SYSTEM_CPU_QUOTA_H
#define FASTCLOCK_DAEMON_SYSTEM_CPU_QUOTA_H

#include <stdint.h>

struct cpu_quota {
    uint64_t ppm;         /* of one core; 0 if there is none */
    uint64_t throttlings; /* how often it has been used up */
};

/* Of several, the one that has been used up most often. */
struct cpu_quota read_cpu_quota(void);

#endif
