#include "watchdog.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "daemon/system/scheduling.h"
#include "daemon/system/service.h"
#include "daemon/system/wait.h"

/* While the daemon ticks, the coarse clocks stand for at most the sum of the first three. */
#define TICKING_ROUND_NS (80 * NS_PER_MS)
#define OVERDUE_NS (20 * NS_PER_MS)
#define RECHECK_NS (40 * NS_PER_MS)
/* With no tick, clients just read the kernel's clock meanwhile, so fewer wake-ups will do. */
#define QUIET_ROUND_NS (500 * NS_PER_MS)

/* set_robust_list(2): the kernel walks this when the watchdog dies. It replaces glibc's list, which
 * the watchdog does not need, having no robust mutex. */
static struct robust_list_head robust_head = {.list.next = &robust_head.list};
static struct robust_list robust_entry = {.next = &robust_head.list};

void watchdog_set_segment(struct fastclock_segment *segment)
{
    FASTCLOCK_STORE(robust_head.list.next, &robust_head.list);
    if (!segment)
        return;
    robust_head.futex_offset = (long)((uintptr_t)&segment->coarse.owner - (uintptr_t)&robust_entry);
    FASTCLOCK_STORE(robust_head.list.next, &robust_entry);
}

static void become_tick_owner(struct watchdog *watchdog)
{
    if (syscall(SYS_set_robust_list, &robust_head, sizeof robust_head) == 0)
        watchdog->tick_owner = (uint32_t)syscall(SYS_gettid);
    else
        watchdog->owner_error = errno;
    FASTCLOCK_STORE(watchdog->has_started, true);
    wakeup_send(watchdog->mailbox->main_wakeup);
}

static void follow_wanted_cpu(struct watchdog *watchdog)
{
    const int wanted = FASTCLOCK_LOAD(watchdog->mailbox->wanted_cpu);

    if (wanted == watchdog->placement.wanted)
        return;
    placement_pin(&watchdog->placement, wanted);

    const struct cpus cpus = placement_for_helpers(&watchdog->placement);
    confine_thread(pthread_self(), &cpus);
    for (int i = 0; i < HELPER_THREADS; i++)
        confine_thread(watchdog->helpers[i], &cpus);
}

/* If the whole process was stopped or paused, the main thread is late too, but soon runs again. So
 * it counts as stuck only if it is still late a little later. */
static bool main_thread_is_stuck(const struct mailbox *mailbox)
{
    const int64_t due_ns = FASTCLOCK_LOAD(mailbox->due_ns);

    if (host_clock_ns(CLOCK_MONOTONIC) < due_ns + OVERDUE_NS)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = RECHECK_NS}, NULL);
    return FASTCLOCK_LOAD(mailbox->due_ns) == due_ns;
}

static void *watchdog_run(void *argument)
{
    struct watchdog *watchdog = argument;
    struct mailbox *mailbox = watchdog->mailbox;

    claim_priority();
    become_tick_owner(watchdog);
    /* Housekeeping sends this once the main thread has its first parameters. */
    wakeup_wait(mailbox->watchdog_wakeup, NO_TIMEOUT);
    for (;;) {
        int64_t sleep_ns = FASTCLOCK_LOAD(mailbox->is_ticking) ? TICKING_ROUND_NS : QUIET_ROUND_NS;

        follow_wanted_cpu(watchdog);
        placement_maintain(&watchdog->placement, FASTCLOCK_LOAD(mailbox->last_ran_on),
                           host_clock_ns(CLOCK_MONOTONIC));
        if (main_thread_is_stuck(mailbox))
            placement_move_here(&watchdog->placement, host_clock_ns(CLOCK_MONOTONIC));
        else
            sleep_ns = earlier_of(sleep_ns,
                                  service_feed_watchdog(FASTCLOCK_LOAD(mailbox->round_ended_ns)));
        wakeup_wait(mailbox->watchdog_wakeup, sleep_ns);
    }
    return NULL;
}

int watchdog_start(struct watchdog *watchdog, const struct cpus *cpus)
{
    pthread_t thread;
    const int error = start_thread_on(cpus, &thread, watchdog_run, watchdog);

    while (error == 0 && !FASTCLOCK_LOAD(watchdog->has_started))
        wakeup_wait(watchdog->mailbox->main_wakeup, NO_TIMEOUT);
    return error;
}
