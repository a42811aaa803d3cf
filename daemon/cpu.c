#include "cpu.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "affinity.h"
#include "service.h"
#include "settings.h"
#include "survey.h"

/* The shortest that the kernel takes. From Linux 6.12 a short slice preempts a longer one. */
#define SLICE_NS (100 * NS_PER_US)

static bool has_cpu(const cpu_set_t *set, int cpu)
{
    return cpu >= 0 && cpu < CPU_SETSIZE && CPU_ISSET((size_t)cpu, set);
}

/* The file holds a list such as "2-3,7". */
static void remove_listed(const char *path, cpu_set_t *set)
{
    char list[4096];

    read_kernel_line(path, list, sizeof list);
    for (char *next = list; *next >= '0' && *next <= '9'; next += *next == ',') {
        const unsigned long first = strtoul(next, &next, 10);
        const unsigned long last = *next == '-' ? strtoul(next + 1, &next, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_CLR(cpu, set);
    }
}

static const char *list_text(const cpu_set_t *set, char *out, size_t size)
{
    size_t used = 0;

    out[0] = '\0';
    for (int cpu = 0; cpu < CPU_SETSIZE && used < size; cpu++) {
        const bool follows = has_cpu(set, cpu - 1);
        if (has_cpu(set, cpu) && !(follows && has_cpu(set, cpu + 1)))
            used += (size_t)snprintf(out + used, size - used, "%s%d",
                                     follows ? "-"
                                     : used  ? ","
                                             : "",
                                     cpu);
    }
    return out;
}

static bool move_to(struct placement *placement, int cpu)
{
    const cpu_set_t set = only_cpu(cpu);

    if (sched_setaffinity(0, sizeof set, &set) != 0)
        return false;
    placement->cpu = cpu;
    return true;
}

static bool move_to_first(struct placement *placement, const cpu_set_t *set)
{
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (has_cpu(set, cpu) && move_to(placement, cpu))
            return true;
    return false;
}

/* An isolated CPU is there for someone else's latency, so it is the last resort. */
static bool move_to_any(struct placement *placement)
{
    cpu_set_t ordinary = placement->allowed;

    remove_listed("/sys/devices/system/cpu/isolated", &ordinary);
    remove_listed("/sys/devices/system/cpu/nohz_full", &ordinary);
    return move_to_first(placement, &ordinary) || move_to_first(placement, &placement->allowed) ||
           move_to(placement, sched_getcpu());
}

void placement_start(struct placement *placement)
{
    *placement = (struct placement){.wanted = CPU_AUTO, .cpu = -1};
    sched_getaffinity(0, sizeof placement->allowed, &placement->allowed);
}

bool placement_allows(const struct placement *placement, int wanted)
{
    char list[256];

    if (wanted == CPU_AUTO || has_cpu(&placement->allowed, wanted))
        return true;
    log_error("cannot pin to CPU %d: this process may use %s (see --cpu)", wanted,
              list_text(&placement->allowed, list, sizeof list));
    return false;
}

bool placement_pin(struct placement *placement, int wanted)
{
    if (wanted == CPU_AUTO ? !move_to_any(placement) : !move_to(placement, wanted)) {
        log_error("cannot pin to a CPU: %s (see --cpu)", strerror(errno));
        return false;
    }
    placement->wanted = wanted;
    return true;
}

void placement_keep(struct placement *placement)
{
    const int was = placement->cpu;

    if (placement->wanted != CPU_AUTO && was != placement->wanted &&
        move_to(placement, placement->wanted))
        log_event(EVENT_CPU, LOG_INFO, "CPU %d is back; moved there", placement->cpu);
    else if (sched_getcpu() != placement->cpu && !move_to(placement, was) && move_to_any(placement))
        log_event(EVENT_CPU, LOG_WARNING, "CPU %d is gone; moved to CPU %d", was, placement->cpu);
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

    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return "inherited";
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) == 0)
        return "real-time";
    attributes.runtime_ns = SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
    return "normal";
}
