/* Keeps the verdict on the counter up to date. It reaches the machine through host.h, in calls that
 * can block for seconds, so the main thread never runs it. */
#ifndef FASTCLOCK_DAEMON_COUNTER_CHECK_H
#define FASTCLOCK_DAEMON_COUNTER_CHECK_H

#include "mailbox.h"

#define COUNTER_CHECK_INTERVAL_NS (250 * NS_PER_MS)

/* Starts as zeros. */
struct counter_check {
    struct survey survey;
    struct core_comparison cores;
    bool cores_compared; /* clear it to have them compared again */
};

/* Fills in the parameters that follow from the policy and the host. `jumps` is the main loop's
 * count of counter jumps: after each, the cores are compared again. Returns whether the parameters
 * changed. */
bool counter_check_run(struct counter_check *check, enum counter_policy policy, uint64_t jumps,
                       struct parameters *parameters);

#endif
