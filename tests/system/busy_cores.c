/* Preloaded, it shows the daemon a host of 1,500 CPUs, of which 200 are too busy to answer. Its own
 * CPUs are real, and the last number stands for CPU 0.
 *
 * With BUSY_WHILE set there are only the real ones, and none answers while that file exists. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define POSSIBLE_CPUS 1500
#define FIRST_BUSY_CPU 1000
#define BUSY_CPUS 200
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
static _Thread_local int asked_for_all, next_thread_is_kept_out;

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
    if (size * 8 < POSSIBLE_CPUS) {
        errno = EINVAL;
        return -1;
    }
    const int result = REAL(sched_getaffinity)(pid, size, set);
    for (size_t cpu = FIRST_BUSY_CPU; asked_for_all && cpu < FIRST_BUSY_CPU + BUSY_CPUS; cpu++)
        CPU_SET_S(cpu, size, set);
    if (asked_for_all)
        CPU_SET_S(POSSIBLE_CPUS - 1, size, set);
    return result;
}

static const cpu_set_t *real_set(size_t size, const cpu_set_t *set)
{
    static cpu_set_t first[8];

    CPU_SET(0, first);
    return CPU_COUNT_S(size, set) == 1 && CPU_ISSET_S(POSSIBLE_CPUS - 1, size, set) ? first : set;
}

int pthread_setaffinity_np(pthread_t thread, size_t size, const cpu_set_t *set)
{
    asked_for_all = CPU_COUNT_S(size, set) >= POSSIBLE_CPUS && !getenv("BUSY_WHILE");
    return REAL(pthread_setaffinity_np)(thread, size, real_set(size, set));
}

int pthread_attr_setaffinity_np(pthread_attr_t *attributes, size_t size, const cpu_set_t *set)
{
    const char *file = getenv("BUSY_WHILE");

    if (file && CPU_COUNT_S(size, set) == 1 && access(file, F_OK) == 0)
        next_thread_is_kept_out = 1;
    for (size_t cpu = FIRST_BUSY_CPU; cpu < POSSIBLE_CPUS; cpu++)
        next_thread_is_kept_out |= CPU_COUNT_S(size, set) == 1 && CPU_ISSET_S(cpu, size, set);
    return next_thread_is_kept_out ? 0 : REAL(pthread_attr_setaffinity_np)(attributes, size, set);
}

static void *say_nothing(void *unused)
{
    return unused;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    const int is_kept_out = next_thread_is_kept_out;

    next_thread_is_kept_out = 0;
    return REAL(pthread_create)(thread, attributes, is_kept_out ? say_nothing : run, argument);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
