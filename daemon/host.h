/* All that the daemon's core needs of the machine. The simulation links its own. */
#ifndef FASTCLOCKD_HOST_H
#define FASTCLOCKD_HOST_H

#include "fastclock/protocol.h"

/* An ordered read. */
uint64_t host_counter(void);
int64_t host_clock_ns(clockid_t clock_id);

/* Readies the calling thread for host_commit_before. False, with errno set, if the kernel cannot
 * make that one step. */
bool host_prepare_commits(void);

/* Stores `value` if the counter has not reached `deadline`, and says whether it did. The check and
 * the store are one step as far as the kernel's scheduler and signals go. */
bool host_commit_before(uint64_t *word, uint64_t value, uint64_t deadline);

/* The calls from here on can block. */

#define CLOCKSOURCE_NAME_BYTES 32
/* sysfs gives a page at most. */
#define KERNEL_LINE_BYTES 4096

struct survey {
    bool has_counter;
    bool invariant;             /* the CPU says that the rate holds in every power state */
    bool kernel_moves_in_ticks; /* its fine clocks were seen to stand still between ticks */
    const char *counter_name;   /* the counter's name as a clocksource */
    char current[CLOCKSOURCE_NAME_BYTES];       /* empty where sysfs is hidden */
    char available[8 * CLOCKSOURCE_NAME_BYTES]; /* separated by spaces, the best first */
    char online_cpus[KERNEL_LINE_BYTES];
};

void host_survey(struct survey *survey);

struct core_comparison {
    int compared;   /* cores beside the caller's that answered */
    int unanswered; /* cores too busy to */
    int home_cpu;
    int skewed_cpu;         /* -1 if none */
    int64_t skew_cycles;    /* the least that it differs by */
    uint64_t widest_cycles; /* a skew below this can go unseen */
};

/* Runs a thread on every other core in turn, for about 0.1 ms each. */
void host_compare_cores(struct core_comparison *comparison);

#endif
