/* May the counter be used, and why. No system calls. */
#ifndef FASTCLOCKD_FITNESS_H
#define FASTCLOCKD_FITNESS_H

#include "host.h"

enum counter_policy {
    POLICY_AUTO,
    POLICY_FORCE,
    POLICY_OFF
};

struct fitness {
    enum fastclock_verdict verdict;
    bool usable;
    char reason[FASTCLOCK_REASON_BYTES]; /* with what to do about it, where anything can be done */
};

struct fitness fitness_judge(enum counter_policy policy, const struct survey *survey,
                             const struct core_comparison *cores);

bool survey_lists_counter(const struct survey *survey);

#endif
