/* Only libfastclock-report.so counts. In the preload library these are nothing. */
#ifndef FASTCLOCK_PRELOAD_COUNTING_H
#define FASTCLOCK_PRELOAD_COUNTING_H

#include "fence_trial.h"

#ifdef COUNT_CALLS

struct counting_thread {
    struct call_tally *own_tally; /* null before its first call, and if it shares one */
    struct call_tally *shared_tally;
    struct fence_trial trial;
};

/* With this model a first use does not allocate, so it is safe in a signal handler. gcc forgets the
 * model unless the definition repeats it. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

extern THREAD_LOCAL struct counting_thread this_thread;

void start_counting(void);
void count_afresh_after_fork(void);
void count_without_own_tally(unsigned clock, bool is_fast);
void turn_fence_trial(void);

static inline bool trial_wants_fence(void)
{
    return this_thread.trial.is_ordered;
}

/* After the call, which leaves the gate open if the counter served it. This is inline and has no
 * atomic instruction, so as to disturb the fence trial as little as it can. */
static inline void count_call(unsigned clock, bool may_be_plain)
{
    struct call_tally *tally = this_thread.own_tally;
    const bool is_fast =
        clock != OTHER_CLOCKS && (uint32_t)FASTCLOCK_LOAD(fastclock_process_window.gate) != 0;

    if (FASTCLOCK_UNLIKELY(!tally)) {
        count_without_own_tally(clock, is_fast);
    } else if (FASTCLOCK_UNLIKELY(!is_fast)) {
        tally->slow[clock]++;
    } else {
        tally->fast[clock]++;
        if (may_be_plain && FASTCLOCK_UNLIKELY(--this_thread.trial.calls_left <= 0))
            turn_fence_trial();
    }
}

#else
#define start_counting() ((void)0)
#define count_afresh_after_fork() ((void)0)
#define trial_wants_fence() false
#define count_call(clock, may_be_plain) ((void)0)
#endif

#endif
