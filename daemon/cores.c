/* Whether every core's counter agrees with ours.
 *
 * A visiting thread reads the other core's counter between two reads of our own. The visitor, not
 * the daemon, goes there, because a core that runs a real-time task may never let it leave. */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

#include "affinity.h"
#include "host.h"

#define ROUNDS 64
#define PATIENCE_NS (20 * NS_PER_MS)
#define VISITOR_STACK_BYTES ((size_t)256 * 1024)
#define GO_HOME (-1)

struct visit {
    int asked; /* the round's number, or GO_HOME */
    int answered;
    uint64_t counter;
    sem_t may_exit;
};

static void *answer(void *argument)
{
    struct visit *visit = argument;
    int asked;

    while ((asked = FASTCLOCK_LOAD(visit->asked)) != GO_HOME) {
        if (asked == visit->answered)
            continue;
        FASTCLOCK_STORE(visit->counter, host_counter());
        FASTCLOCK_STORE(visit->answered, asked);
    }
    while (sem_wait(&visit->may_exit) != 0)
        continue;
    return NULL;
}

/* Fails for a core that is offline or outside our cgroup. */
static bool send_visitor(int cpu, struct visit *visit, pthread_t *visitor)
{
    const cpu_set_t set = only_cpu(cpu);
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, VISITOR_STACK_BYTES);
    const bool sent = pthread_attr_setaffinity_np(&attributes, sizeof set, &set) == 0 &&
                      pthread_create(visitor, &attributes, answer, visit) == 0;
    pthread_attr_destroy(&attributes);
    return sent;
}

static bool await_answer(const struct visit *visit, int round, int64_t deadline_ns)
{
    for (unsigned spins = 1; FASTCLOCK_LOAD(visit->answered) != round; spins++)
        if (spins % 4096 == 0 && host_clock_ns(CLOCK_MONOTONIC) > deadline_ns)
            return false;
    return true;
}

static void compare_with(int cpu, struct core_comparison *comparison)
{
    /* The other counter minus ours lies between these. */
    int64_t least = INT64_MIN, most = INT64_MAX;
    const cpu_set_t home = only_cpu(comparison->home_cpu);
    struct visit visit = {0};
    pthread_t visitor;

    sem_init(&visit.may_exit, 0, 0);
    if (!send_visitor(cpu, &visit, &visitor))
        return;
    const int64_t deadline_ns = host_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    for (int round = 1; round <= ROUNDS; round++) {
        const uint64_t before = host_counter();
        fastclock_arch_order();
        FASTCLOCK_STORE(visit.asked, round);
        if (!await_answer(&visit, round, deadline_ns))
            break;
        const uint64_t theirs = FASTCLOCK_LOAD(visit.counter);
        least = later_of(least, (int64_t)(theirs - host_counter()));
        most = earlier_of(most, (int64_t)(theirs - before));
    }
    /* It must stop spinning before it shares our core, and stay alive until it has been moved. */
    FASTCLOCK_STORE(visit.asked, GO_HOME);
    pthread_setaffinity_np(visitor, sizeof home, &home);
    sem_post(&visit.may_exit);
    pthread_join(visitor, NULL);

    if (most == INT64_MAX) {
        comparison->unanswered++;
        return;
    }
    comparison->compared++;
    if (least > 0 || most < 0) {
        comparison->skewed_cpu = cpu;
        comparison->skew_cycles = least > 0 ? least : most;
    } else if ((uint64_t)later_of(most, -least) > comparison->widest_cycles) {
        comparison->widest_cycles = (uint64_t)later_of(most, -least);
    }
}

void host_compare_cores(struct core_comparison *comparison)
{
    const long cpus = sysconf(_SC_NPROCESSORS_CONF);

    *comparison = (struct core_comparison){.home_cpu = sched_getcpu(), .skewed_cpu = -1};
    if (comparison->home_cpu < 0)
        return;
    for (int cpu = 0; cpu < cpus && cpu < CPU_SETSIZE && comparison->skewed_cpu < 0; cpu++)
        if (cpu != comparison->home_cpu)
            compare_with(cpu, comparison);
}
