/* Keeps the verdict on the counter up to date. It reaches the machine through host.h, in calls that
 * can block for seconds, so the publishing thread never runs it. */
#ifndef FASTCLOCKD_JUDGE_H
#define FASTCLOCKD_JUDGE_H

#include "agenda.h"

#define JUDGE_INTERVAL_NS (250 * NS_PER_MS)

/* Starts as zeros. */
struct judge {
    struct survey survey;
    struct core_comparison cores;
    bool cores_compared; /* clear it to have them compared again */
};

/* Fills in the orders that follow from the policy and the host. `jumps` is the agenda's count of
 * counter jumps: after each, the cores are compared again. Returns whether the orders changed. */
bool judge_host(struct judge *judge, enum counter_policy policy, uint64_t jumps,
                struct orders *orders);

#endif
