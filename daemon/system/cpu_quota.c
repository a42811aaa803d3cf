#include "cpu_quota.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/proc.h"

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
