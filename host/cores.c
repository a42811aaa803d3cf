/* Whether every core's counter agrees with ours.
 *
 * A second thread, the prober, reads the other core's counter between two reads of our own. The
 * caller does not go there itself, because a core that runs a real-time task may never let it
 * leave. */
#include <semaphore.h>
#include <unistd.h>

#include "affinity.h"
#include "host.h"

#define ROUNDS 64
#define TIMEOUT_NS (20 * NS_PER_MS)
/* A prober that has not answered by then is kept out by another task. Waiting for it must not cost
 * a core. */
#define SPIN_NS (500 * NS_PER_US)
#define SLEEP_NS (200 * NS_PER_US)
#define SPINS_BETWEEN_CHECKS 4096
#define STOP (-1)

struct probe {
    int asked; /* the round's number, or STOP */
    int answered;
    uint64_t counter;
    sem_t may_exit;
    bool is_real_time;
    int64_t started_ns;
};

/* Call it on each spin. At equal real-time priority nothing is preempted, so a spinning thread must
 * itself let the main thread run. */
static bool has_time_left(const struct probe *probe, unsigned spins, bool may_sleep)
{
    if (spins % SPINS_BETWEEN_CHECKS != 0)
        return true;

    const int64_t waited_ns = host_clock_ns(CLOCK_MONOTONIC) - probe->started_ns;
    if (may_sleep && waited_ns > SPIN_NS)
        nanosleep(&(struct timespec){.tv_nsec = SLEEP_NS}, NULL);
    else if (probe->is_real_time)
        sched_yield();
    return waited_ns < TIMEOUT_NS;
}

static void *answer(void *argument)
{
    struct probe *probe = argument;
    int asked;

    for (unsigned spins = 1;
         (asked = FASTCLOCK_LOAD(probe->asked)) != STOP && has_time_left(probe, spins, false);
         spins++) {
        if (asked == probe->answered)
            continue;
        FASTCLOCK_STORE(probe->counter, host_counter());
        FASTCLOCK_STORE(probe->answered, asked);
    }
    while (sem_wait(&probe->may_exit) != 0)
        continue;
    return NULL;
}

static bool await_answer(const struct probe *probe, int round)
{
    for (unsigned spins = 1; FASTCLOCK_LOAD(probe->answered) != round; spins++)
        if (!has_time_left(probe, spins, round == 1))
            return false;
    return true;
}

/* False if that core does not answer. */
static bool compare_with(int cpu, bool is_real_time, struct core_comparison *comparison)
{
    /* The other counter minus ours lies between these. */
    int64_t least = INT64_MIN, most = INT64_MAX;
    const struct cpus home = only_cpu(comparison->home_cpu), away = only_cpu(cpu);
    struct probe probe = {.is_real_time = is_real_time,
                          .started_ns = host_clock_ns(CLOCK_MONOTONIC)};
    pthread_t prober;

    sem_init(&probe.may_exit, 0, 0);
    if (start_thread_on(&away, &prober, answer, &probe) != 0)
        return false;
    for (int round = 1; round <= ROUNDS; round++) {
        const uint64_t before = host_counter();
        fastclock_arch_order();
        FASTCLOCK_STORE(probe.asked, round);
        if (!await_answer(&probe, round))
            break;
        const uint64_t theirs = FASTCLOCK_LOAD(probe.counter);
        least = later_of(least, (int64_t)(theirs - host_counter()));
        most = earlier_of(most, (int64_t)(theirs - before));
    }
    /* It must stop spinning before it shares our core, and stay alive until it has been moved. */
    FASTCLOCK_STORE(probe.asked, STOP);
    confine_thread(prober, &home);
    sem_post(&probe.may_exit);
    pthread_join(prober, NULL);

    if (most == INT64_MAX)
        return false;
    comparison->compared++;
    if (least > 0 || most < 0) {
        comparison->skewed_cpu = cpu;
        comparison->skew_cycles = least > 0 ? least : most;
    } else if ((uint64_t)later_of(most, -least) > comparison->widest_cycles) {
        comparison->widest_cycles = (uint64_t)later_of(most, -least);
    }
    return true;
}

/* At real-time priority where that is allowed, so that ordinary work keeps no prober out. */
static void compare_each(struct cpus wanted, struct core_comparison *comparison)
{
    const struct cpus usual = own_cpus();
    const bool is_raised =
        sched_getscheduler(0) == SCHED_OTHER &&
        sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1}) == 0;
    const int last_home_cpu = comparison->home_cpu;

    comparison->home_cpu = sched_getcpu();
    /* If this thread has moved to a core that is still to be compared, it compares its last one. */
    if (last_home_cpu >= 0 && has_cpu(&wanted, comparison->home_cpu))
        add_cpu(&wanted, last_home_cpu);
    comparison->unanswered_cpus = (struct cpus){0};

    const struct cpus home = only_cpu(comparison->home_cpu);
    if (confine_thread(pthread_self(), &home) == 0)
        for (int cpu = -1; comparison->skewed_cpu < 0 && (cpu = next_cpu(&wanted, cpu)) >= 0;)
            if (cpu != comparison->home_cpu && !compare_with(cpu, is_raised, comparison))
                add_cpu(&comparison->unanswered_cpus, cpu);
    comparison->unanswered = count_cpus(&comparison->unanswered_cpus);
    comparison->first_unanswered_cpu = next_cpu(&comparison->unanswered_cpus, -1);
    confine_thread(pthread_self(), &usual);
    if (is_raised)
        sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
}

void host_compare_cores(struct core_comparison *comparison)
{
    const struct cpus permitted = permitted_cpus();

    *comparison = (struct core_comparison){
        .forbidden = (int)sysconf(_SC_NPROCESSORS_ONLN) - count_cpus(&permitted),
        .home_cpu = -1,
        .skewed_cpu = -1,
    };
    compare_each(permitted, comparison);
}

void host_compare_unanswered_cores(struct core_comparison *comparison)
{
    compare_each(comparison->unanswered_cpus, comparison);
}
