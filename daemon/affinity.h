#ifndef FASTCLOCKD_AFFINITY_H
#define FASTCLOCKD_AFFINITY_H

#include <sched.h>

static inline cpu_set_t only_cpu(int cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET((size_t)cpu, &set);
    return set;
}

#endif
