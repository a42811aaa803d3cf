/* Sets of CPUs. libc's cpu_set_t ends at 1,024, and a kernel with more refuses one that short. */
#ifndef FASTCLOCK_HOST_AFFINITY_H
#define FASTCLOCK_HOST_AFFINITY_H

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

/* The largest NR_CPUS that Linux can be built with. */
#define MOST_CPUS 8192

struct cpus {
    cpu_set_t set[MOST_CPUS / CPU_SETSIZE];
};

struct cpus only_cpu(int cpu);
void add_cpu(struct cpus *cpus, int cpu);
bool has_cpu(const struct cpus *cpus, int cpu);
int count_cpus(const struct cpus *cpus);
/* The lowest CPU after `cpu`, or -1. Start from -1. */
int next_cpu(const struct cpus *cpus, int cpu);

/* Removes those in a kernel file that holds a list such as "2-3,7". */
void remove_listed_cpus(struct cpus *cpus, const char *path);
const char *cpus_text(const struct cpus *cpus, char *out, size_t size);

/* The calling thread's affinity. */
struct cpus own_cpus(void);
/* Where the kernel would let it run, whatever its affinity: the online CPUs of its cgroup. */
struct cpus permitted_cpus(void);

/* Each returns 0 or an errno value. */
int confine_thread(pthread_t thread, const struct cpus *cpus);
int start_thread_on(const struct cpus *cpus, pthread_t *thread, void *(*run)(void *),
                    void *argument);

#endif
