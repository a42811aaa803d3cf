#include "guard.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bell.h"
#include "service.h"

/* While the daemon ticks, the coarse clocks stand for at most the sum of the first three. */
#define TICKING_ROUND_NS (80 * NS_PER_MS)
#define OVERDUE_NS (20 * NS_PER_MS)
#define SECOND_LOOK_NS (40 * NS_PER_MS)
/* With no tick, clients just read the kernel's clock meanwhile, so fewer wake-ups will do. */
#define QUIET_ROUND_NS (500 * NS_PER_MS)

/* set_robust_list(2): the kernel walks this when the guard dies. It replaces glibc's list, which
 * the guard does not need, having no robust mutex. */
static struct robust_list_head robust_head = {.list.next = &robust_head.list};
static struct robust_list robust_entry = {.next = &robust_head.list};

void guard_set_segment(struct fastclock_segment *segment)
{
    FASTCLOCK_STORE(robust_head.list.next, &robust_head.list);
    if (!segment)
        return;
    robust_head.futex_offset = (long)((uintptr_t)&segment->coarse.owner - (uintptr_t)&robust_entry);
    FASTCLOCK_STORE(robust_head.list.next, &robust_entry);
}

static void become_tick_owner(struct guard *guard)
{
    if (syscall(SYS_set_robust_list, &robust_head, sizeof robust_head) == 0)
        guard->tick_owner = (uint32_t)syscall(SYS_gettid);
    else
        guard->owner_error = errno;
    FASTCLOCK_STORE(guard->has_started, true);
    bell_ring(guard->crew->publisher_bell);
}

static void follow_wanted_cpu(struct guard *guard)
{
    const int wanted = FASTCLOCK_LOAD(guard->crew->wanted_cpu);

    if (wanted == guard->placement.wanted)
        return;
    placement_pin(&guard->placement, wanted);

    const struct cpus cpus = placement_for_helpers(&guard->placement);
    confine_thread(pthread_self(), &cpus);
    for (int i = 0; i < GUARDED_HELPERS; i++)
        confine_thread(guard->helpers[i], &cpus);
}

/* The second look tells a starved thread from a whole process that was stopped or paused. */
static bool publisher_is_stuck(const struct crew *crew)
{
    const int64_t due_ns = FASTCLOCK_LOAD(crew->due_ns);

    if (host_clock_ns(CLOCK_MONOTONIC) < due_ns + OVERDUE_NS)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = SECOND_LOOK_NS}, NULL);
    return FASTCLOCK_LOAD(crew->due_ns) == due_ns;
}

static void *stand_guard(void *argument)
{
    struct guard *guard = argument;
    struct crew *crew = guard->crew;

    claim_priority();
    become_tick_owner(guard);
    bell_wait(crew->guard_bell, UNTIL_RUNG); /* by the steward, once the first orders are taken */
    for (;;) {
        int64_t sleep_ns = FASTCLOCK_LOAD(crew->is_ticking) ? TICKING_ROUND_NS : QUIET_ROUND_NS;

        follow_wanted_cpu(guard);
        placement_keep(&guard->placement, FASTCLOCK_LOAD(crew->last_ran_on),
                       host_clock_ns(CLOCK_MONOTONIC));
        if (publisher_is_stuck(crew))
            placement_rescue(&guard->placement, host_clock_ns(CLOCK_MONOTONIC));
        else
            sleep_ns = earlier_of(sleep_ns, service_feed_watchdog());
        bell_wait(crew->guard_bell, sleep_ns);
    }
    return NULL;
}

int guard_start(struct guard *guard, const struct cpus *cpus)
{
    pthread_t thread;
    const int error = start_thread_on(cpus, &thread, stand_guard, guard);

    while (error == 0 && !FASTCLOCK_LOAD(guard->has_started))
        bell_wait(guard->crew->publisher_bell, UNTIL_RUNG);
    return error;
}
