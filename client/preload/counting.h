/* Only libfastclock-report.so counts. In the preload library these are nothing. */
#ifndef FASTCLOCK_PRELOAD_COUNTING_H
#define FASTCLOCK_PRELOAD_COUNTING_H

#include "common/call_counts.h"

#ifdef COUNT_CALLS
void start_counting(void);
/* After the call, which leaves the gate open if the counter served it. */
void count_call(unsigned clock);
#else
#define start_counting() ((void)0)
#define count_call(clock) ((void)0)
#endif

#endif
