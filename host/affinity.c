#include "affinity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"
#include "proc.h"

/* Set here, because the default follows whatever stack limit the process has inherited. */
#define STACK_BYTES ((size_t)256 * 1024)

struct cpus only_cpu(int cpu)
{
    struct cpus cpus = {0};

    add_cpu(&cpus, cpu);
    return cpus;
}

void add_cpu(struct cpus *cpus, int cpu)
{
    if (cpu >= 0 && cpu < MOST_CPUS)
        CPU_SET((size_t)cpu % CPU_SETSIZE, &cpus->set[cpu / CPU_SETSIZE]);
}

bool has_cpu(const struct cpus *cpus, int cpu)
{
    return cpu >= 0 && cpu < MOST_CPUS &&
           CPU_ISSET((size_t)cpu % CPU_SETSIZE, &cpus->set[cpu / CPU_SETSIZE]);
}

int count_cpus(const struct cpus *cpus)
{
    return CPU_COUNT_S(sizeof cpus->set, cpus->set);
}

int next_cpu(const struct cpus *cpus, int cpu)
{
    while (++cpu < MOST_CPUS)
        if (has_cpu(cpus, cpu))
            return cpu;
    return -1;
}

void remove_listed_cpus(struct cpus *cpus, const char *path)
{
    char list[KERNEL_LINE_BYTES];

    read_kernel_line(path, list, sizeof list);
    for (char *next = list; *next >= '0' && *next <= '9'; next += *next == ',') {
        const unsigned long first = strtoul(next, &next, 10);
        const unsigned long last = *next == '-' ? strtoul(next + 1, &next, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++)
            CPU_CLR(cpu % CPU_SETSIZE, &cpus->set[cpu / CPU_SETSIZE]);
    }
}

const char *cpus_text(const struct cpus *cpus, char *out, size_t size)
{
    size_t used = 0;

    out[0] = '\0';
    for (int cpu = -1; used < size && (cpu = next_cpu(cpus, cpu)) >= 0;) {
        const bool follows = has_cpu(cpus, cpu - 1);
        const char *separator = follows ? "-" : ",";
        if (!follows || !has_cpu(cpus, cpu + 1))
            used += (size_t)snprintf(out + used, size - used, "%s%d", used ? separator : "", cpu);
    }
    return out;
}

struct cpus own_cpus(void)
{
    struct cpus cpus = {0};

    if (sched_getaffinity(0, sizeof cpus.set, cpus.set) != 0)
        add_cpu(&cpus, sched_getcpu());
    return cpus;
}

/* sched_setaffinity(2): the kernel keeps what the cpuset allows of a mask. Asking for every CPU
 * does not move the thread, since its present one is among them. */
struct cpus permitted_cpus(void)
{
    const struct cpus usual = own_cpus();
    struct cpus cpus;

    memset(&cpus, 0xff, sizeof cpus);
    confine_thread(pthread_self(), &cpus);
    cpus = own_cpus();
    confine_thread(pthread_self(), &usual);
    return cpus;
}

int confine_thread(pthread_t thread, const struct cpus *cpus)
{
    return pthread_setaffinity_np(thread, sizeof cpus->set, cpus->set);
}

int start_thread_on(const struct cpus *cpus, pthread_t *thread, void *(*run)(void *),
                    void *argument)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int error = pthread_attr_setaffinity_np(&attributes, sizeof cpus->set, cpus->set);
    if (error == 0)
        error = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return error;
}
