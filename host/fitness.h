/* May the counter be used, and why. No system calls. */
#ifndef FASTCLOCK_HOST_FITNESS_H
#define FASTCLOCK_HOST_FITNESS_H

#include "host.h"

enum counter_policy {
    POLICY_AUTO,
    POLICY_FORCE,
    POLICY_OFF
};

struct fitness {
    enum fastclock_verdict verdict;
    bool usable;
    bool kernel_call_is_slow;            /* so the preload library serves calls by default */
    char reason[FASTCLOCK_REASON_BYTES]; /* with what to do about it, where anything can be done */
};

struct fitness fitness_judge(enum counter_policy policy, const struct survey *survey,
                             const struct core_comparison *cores);

/* The verdict before the first judgement. */
struct fitness fitness_pending(void);

/* Whether the kernel has the counter on offer, and has not marked it unstable. */
bool survey_trusts_counter(const struct survey *survey);
/* Whether the kernel, still booting, has yet to finish calibrating the TSC. */
bool survey_is_early(const struct survey *survey);
/* Whether the kernel's clock moves only once a jiffy. */
bool survey_shows_jiffies(const struct survey *survey);

#endif
