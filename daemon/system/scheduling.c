#include "scheduling.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/ns.h"
#include "host/proc.h"

/* The shortest that the kernel takes. From Linux 6.12 a short slice preempts a longer one. */
#define SLICE_NS (100 * NS_PER_US)
#define NICE (-10)

/* On Linux a nice value belongs to one thread. It is not left to the unit's Nice=, which fails the
 * start where it is refused. */
static void lower_nice_value(void)
{
    if (getpriority(PRIO_PROCESS, 0) > NICE)
        setpriority(PRIO_PROCESS, 0, NICE);
}

void take_ordinary_priority(void)
{
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    lower_nice_value();
}

const char *claim_priority(void)
{
    /* sched_setattr(2)'s first version of its argument; glibc has no wrapper before 2.41. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attributes = {0};
    const int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;

    if (policy == SCHED_FIFO || policy == SCHED_RR)
        return "inherited real-time";
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) == 0)
        return "real-time";
    take_ordinary_priority();
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0) {
        attributes.runtime_ns = SLICE_NS;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
    return attributes.policy == SCHED_IDLE ? "inherited idle" : "normal";
}

static struct cpu_quota quota_of(const char *cgroup)
{
    char path[PATH_MAX], limit[64], throttlings[32], *period;

    /* "QUOTA PERIOD", where the quota is "max" if there is none. */
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.max", cgroup);
    read_kernel_line(path, limit, sizeof limit);
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.stat", cgroup);
    read_kernel_field(path, "nr_throttled ", throttlings, sizeof throttlings);

    const uint64_t quota_us = strtoull(limit, &period, 10), period_us = strtoull(period, NULL, 10);
    if (period_us == 0)
        return (struct cpu_quota){0};
    return (struct cpu_quota){quota_us * 1000000 / period_us, strtoull(throttlings, NULL, 10)};
}

struct cpu_quota read_cpu_quota(void)
{
    struct cpu_quota worst = {0};
    char cgroup[PATH_MAX];

    read_kernel_field("/proc/self/cgroup", "0::", cgroup, sizeof cgroup);
    for (char *end = cgroup + strlen(cgroup); end; end = strrchr(cgroup, '/')) {
        *end = '\0';

        const struct cpu_quota quota = quota_of(cgroup);
        if (quota.throttlings > worst.throttlings)
            worst = quota;
    }
    return worst;
}
