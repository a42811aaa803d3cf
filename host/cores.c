/* Whether every core's counter agrees with ours.
 *
 * A visiting thread reads the other core's counter between two reads of our own. The visitor, not
 * the caller, goes there, because a core that runs a real-time task may never let it leave. */
#include <semaphore.h>

#include "affinity.h"
#include "host.h"

#define ROUNDS 64
#define PATIENCE_NS (20 * NS_PER_MS)
/* A visitor that has not come by then is kept out by another task; waiting must not cost a core. */
#define EAGERNESS_NS (500 * NS_PER_US)
#define NAP_NS (200 * NS_PER_US)
#define SPINS_BETWEEN_LOOKS 4096
#define GO_HOME (-1)

struct visit {
    int asked; /* the round's number, or GO_HOME */
    int answered;
    uint64_t counter;
    sem_t may_exit;
    bool is_real_time;
    int64_t started_ns;
};

/* Call it on each spin. At equal real-time priority nothing is preempted, so a spinning thread must
 * itself let the publishing one run. */
static bool is_still_patient(const struct visit *visit, unsigned spins, bool may_nap)
{
    if (spins % SPINS_BETWEEN_LOOKS != 0)
        return true;

    const int64_t waited_ns = host_clock_ns(CLOCK_MONOTONIC) - visit->started_ns;
    if (may_nap && waited_ns > EAGERNESS_NS)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    else if (visit->is_real_time)
        sched_yield();
    return waited_ns < PATIENCE_NS;
}

static void *answer(void *argument)
{
    struct visit *visit = argument;
    int asked;

    for (unsigned spins = 1;
         (asked = FASTCLOCK_LOAD(visit->asked)) != GO_HOME && is_still_patient(visit, spins, false);
         spins++) {
        if (asked == visit->answered)
            continue;
        FASTCLOCK_STORE(visit->counter, host_counter());
        FASTCLOCK_STORE(visit->answered, asked);
    }
    while (sem_wait(&visit->may_exit) != 0)
        continue;
    return NULL;
}

static bool await_answer(const struct visit *visit, int round)
{
    for (unsigned spins = 1; FASTCLOCK_LOAD(visit->answered) != round; spins++)
        if (!is_still_patient(visit, spins, round == 1))
            return false;
    return true;
}

static void compare_with(int cpu, bool is_real_time, struct core_comparison *comparison)
{
    /* The other counter minus ours lies between these. */
    int64_t least = INT64_MIN, most = INT64_MAX;
    const struct cpus home = only_cpu(comparison->home_cpu), away = only_cpu(cpu);
    struct visit visit = {.is_real_time = is_real_time,
                          .started_ns = host_clock_ns(CLOCK_MONOTONIC)};
    pthread_t visitor;

    sem_init(&visit.may_exit, 0, 0);
    if (start_thread_on(&away, &visitor, answer, &visit) != 0) {
        comparison->unanswered++;
        return;
    }
    for (int round = 1; round <= ROUNDS; round++) {
        const uint64_t before = host_counter();
        fastclock_arch_order();
        FASTCLOCK_STORE(visit.asked, round);
        if (!await_answer(&visit, round))
            break;
        const uint64_t theirs = FASTCLOCK_LOAD(visit.counter);
        least = later_of(least, (int64_t)(theirs - host_counter()));
        most = earlier_of(most, (int64_t)(theirs - before));
    }
    /* It must stop spinning before it shares our core, and stay alive until it has been moved. */
    FASTCLOCK_STORE(visit.asked, GO_HOME);
    confine_thread(visitor, &home);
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

/* At real-time priority where that is allowed, so that ordinary work keeps no visitor out. */
void host_compare_cores(struct core_comparison *comparison)
{
    const struct cpus usual = own_cpus(), permitted = permitted_cpus();
    const bool is_raised =
        sched_getscheduler(0) == SCHED_OTHER &&
        sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) == 0;

    *comparison = (struct core_comparison){.home_cpu = sched_getcpu(), .skewed_cpu = -1};

    const struct cpus home = only_cpu(comparison->home_cpu);
    if (confine_thread(pthread_self(), &home) == 0)
        for (int cpu = -1; comparison->skewed_cpu < 0 && (cpu = next_cpu(&permitted, cpu)) >= 0;)
            if (cpu != comparison->home_cpu)
                compare_with(cpu, is_raised, comparison);
    confine_thread(pthread_self(), &usual);
    if (is_raised)
        sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
}
