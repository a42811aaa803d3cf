#include "placement.h"

#include "daemon/config/settings.h"
#include "daemon/system/log.h"

/* Each return to a CPU that is still taken costs clients a few epochs, so the wait doubles. */
#define SHORTEST_BACKOFF_NS (10 * NS_PER_S)
#define LONGEST_BACKOFF_NS (3600 * NS_PER_S)

bool cpu_is_permitted(int wanted)
{
    const struct cpus permitted = permitted_cpus();
    char list[256];

    if (wanted == CPU_AUTO || has_cpu(&permitted, wanted))
        return true;
    log_error("cannot pin to CPU %d: this process may use %s (see --cpu)", wanted,
              cpus_text(&permitted, list, sizeof list));
    return false;
}

static bool move_to(struct placement *placement, int cpu)
{
    const struct cpus one = only_cpu(cpu);

    if (confine_thread(placement->thread, &one) != 0)
        return false;
    placement->cpu = cpu;
    return true;
}

static bool move_to_first(struct placement *placement, const struct cpus *cpus)
{
    for (int cpu = -1; (cpu = next_cpu(cpus, cpu)) >= 0;)
        if (move_to(placement, cpu))
            return true;
    return false;
}

/* An isolated CPU is there for someone else's latency, so it is the last resort. */
static bool move_to_any(struct placement *placement)
{
    return move_to_first(placement, &placement->ordinary) ||
           move_to_first(placement, &placement->inherited) || move_to(placement, sched_getcpu());
}

void placement_start(struct placement *placement)
{
    *placement = (struct placement){.thread = pthread_self(), .wanted = CPU_AUTO, .cpu = -1};
    placement->ordinary = placement->inherited = own_cpus();
    remove_listed_cpus(&placement->ordinary, "/sys/devices/system/cpu/isolated");
    remove_listed_cpus(&placement->ordinary, "/sys/devices/system/cpu/nohz_full");
    if (count_cpus(&placement->ordinary) == 0)
        placement->ordinary = placement->inherited;
}

bool placement_pin(struct placement *placement, int wanted)
{
    placement->wanted = wanted;
    placement->backoff_ns = placement->backoff_until_ns = 0;
    if (wanted == CPU_AUTO ? move_to_any(placement) : move_to(placement, wanted))
        return true;
    log_error("cannot pin to a CPU: the kernel refuses sched_setaffinity (see --cpu)");
    return false;
}

struct cpus placement_for_helpers(const struct placement *placement)
{
    struct cpus cpus = placement->ordinary;

    add_cpu(&cpus, placement->wanted);
    return cpus;
}

void placement_maintain(struct placement *placement, int last_ran_on, int64_t now_ns)
{
    const int was = placement->cpu;

    if (placement->wanted != CPU_AUTO && was != placement->wanted &&
        now_ns >= placement->backoff_until_ns && move_to(placement, placement->wanted))
        log_event(EVENT_CPU, LOG_INFO, "moved back to CPU %d", placement->cpu);
    else if (last_ran_on != was && !move_to(placement, was) && move_to_any(placement))
        log_event(EVENT_CPU, LOG_WARNING, "CPU %d is gone; moved to CPU %d", was, placement->cpu);
}

void placement_move_here(struct placement *placement, int64_t now_ns)
{
    const int was = placement->cpu, here = sched_getcpu();

    if (here == was || !move_to(placement, here))
        return;
    if (now_ns > placement->backoff_until_ns + SHORTEST_BACKOFF_NS)
        placement->backoff_ns = 0;
    placement->backoff_ns =
        earlier_of(later_of(2 * placement->backoff_ns, SHORTEST_BACKOFF_NS), LONGEST_BACKOFF_NS);
    placement->backoff_until_ns = now_ns + placement->backoff_ns;
    log_event(EVENT_CPU, LOG_WARNING, "another task has taken CPU %d; moved to CPU %d", was, here);
}
