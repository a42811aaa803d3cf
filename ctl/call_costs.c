/* What a clock call adds to a program. A loop of nothing but calls would miss the larger part of
 * the difference: a fenced read stops the work round it from overlapping, and a plain one does not.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "host/host.h"
#include "run.h"

#define ROUNDS 41
#define CALLS_A_ROUND 2000
#define WORK_STEPS 48

typedef int gettime_function(clockid_t, struct timespec *);

static int no_clock(clockid_t clock_id, struct timespec *time)
{
    time->tv_nsec = clock_id;
    return 0;
}

/* Each call follows a short task that does not depend on the last. */
static __attribute__((noinline)) double ns_a_task(gettime_function *volatile gettime,
                                                  clockid_t clock_id)
{
    const int64_t start_ns = host_clock_ns(CLOCK_MONOTONIC);
    struct timespec time;

    for (uint64_t call = 0; call < CALLS_A_ROUND; call++) {
        uint64_t value = call;
        for (int step = 0; step < WORK_STEPS; step++) {
            value = value * 3 + 1;
            __asm__ __volatile__("" : "+r"(value));
        }
        gettime(clock_id, &time);
    }
    return (double)(host_clock_ns(CLOCK_MONOTONIC) - start_ns) / CALLS_A_ROUND;
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
    qsort(values, ROUNDS, sizeof *values, by_size);
    return values[ROUNDS / 2];
}

bool measure_call_costs(const char *preload_path, struct call_costs *costs)
{
    double libc_ns[ROUNDS], plain_ns[ROUNDS], ordered_ns[ROUNDS];
    gettime_function *ours;

    /* Mixed reads are plain for realtime, and ordered for monotonic. */
    setenv("FASTCLOCK_PRELOAD_READS", "mixed", 1);
    void *library = dlopen(preload_path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, "clock_gettime") : NULL;
    if (!symbol || !is_fast_soon())
        return false;
    memcpy(&ours, &symbol, sizeof ours);

    for (int round = 0; round < ROUNDS; round++) {
        const double bare_ns = ns_a_task(no_clock, CLOCK_REALTIME);
        libc_ns[round] = ns_a_task(clock_gettime, CLOCK_REALTIME) - bare_ns;
        plain_ns[round] = ns_a_task(ours, CLOCK_REALTIME) - bare_ns;
        ordered_ns[round] = ns_a_task(ours, CLOCK_MONOTONIC) - bare_ns;
    }
    *costs = (struct call_costs){median(libc_ns), median(plain_ns), median(ordered_ns)};
    return true;
}
