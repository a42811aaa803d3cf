/* Only libfastclock-report.so counts. In the preload library these calls are empty. */
#ifndef FASTCLOCK_CLIENT_PRELOAD_COUNTING_H
#define FASTCLOCK_CLIENT_PRELOAD_COUNTING_H

#include "common/preload.h"

#ifdef COUNT_CALLS

struct counting_thread {
    struct call_tally *own_tally; /* null before its first call, and if it shares one */
    struct call_tally *shared_tally;
};

/* With this model a first use does not allocate, so it is safe in a signal handler. gcc forgets the
 * model unless the definition repeats it. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

extern THREAD_LOCAL struct counting_thread this_thread;

void start_counting(void);
void count_afresh_after_fork(void);
void count_without_own_tally(unsigned clock, bool is_fast);

/* Call it after the clock's call, which leaves the gate open if the counter served it. */
static inline void count_call(unsigned clock)
{
    struct call_tally *tally = this_thread.own_tally;
    const bool is_fast =
        clock < FASTCLOCK_CLOCKS && (uint32_t)FASTCLOCK_LOAD(fastclock_process_window.gate) != 0;

    if (FASTCLOCK_UNLIKELY(!tally))
        count_without_own_tally(clock, is_fast);
    else
        (is_fast ? tally->fast : tally->slow)[clock]++;
}

#else
#define start_counting() ((void)0)
#define count_afresh_after_fork() ((void)0)
#define count_call(clock) ((void)0)
#endif

#endif
