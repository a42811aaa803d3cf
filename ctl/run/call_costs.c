/* What a clock call adds to a program on this host. A loop of nothing but calls would miss much of
 * the difference between reads: a fenced one stops the work on either side of it from overlapping,
 * and a plain one does not. So the trial puts a short task before each call. */
#include "run.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "common/preload.h"
#include "ctl/status/observe.h"
#include "host/host.h"

/* Many short rounds, 0.1 s in all, since a shared machine's speed changes by the millisecond. */
#define ROUNDS 1001
#define CALLS_A_ROUND 200

typedef int gettime_function(clockid_t, struct timespec *);

static int no_clock(clockid_t clock_id, struct timespec *time)
{
    time->tv_nsec = clock_id;
    return 0;
}

/* The tasks are libc's own, since what a fence costs depends on the kind of code round it, and a
 * made-up loop of arithmetic is unlike most. */
static __attribute__((noinline)) double ns_a_task(gettime_function *volatile gettime,
                                                  clockid_t clock_id)
{
    const int64_t start_ns = host_clock_ns(CLOCK_MONOTONIC);
    struct timespec time;
    volatile long number = 1000000;
    char text[32];

    for (int call = 0; call < CALLS_A_ROUND; call += 2) {
        snprintf(text, sizeof text, "%ld", number + 1);
        gettime(clock_id, &time);
        number = strtol(text, NULL, 10);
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
    double libc_adds_ns[ROUNDS], plain_saves_ns[ROUNDS], ordered_saves_ns[ROUNDS];
    gettime_function *ours;

    /* Mixed reads are plain for realtime, and ordered for monotonic. */
    setenv(READS_VARIABLE, reads_name(READS_MIXED), 1);
    void *library = dlopen(preload_path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, "clock_gettime") : NULL;
    if (!symbol || settled_reason() != FASTCLOCK_REASON_FAST)
        return false;
    memcpy(&ours, &symbol, sizeof ours);

    for (int round = 0; round < ROUNDS; round++) {
        const double bare_ns = ns_a_task(no_clock, CLOCK_REALTIME);
        const double plain_ns = ns_a_task(ours, CLOCK_REALTIME);
        const double libc_ns = ns_a_task(clock_gettime, CLOCK_REALTIME);
        libc_adds_ns[round] = libc_ns - bare_ns;
        plain_saves_ns[round] = libc_ns - plain_ns;
        ordered_saves_ns[round] = libc_ns - ns_a_task(ours, CLOCK_MONOTONIC);
    }
    costs->libc_ns = median(libc_adds_ns);
    costs->plain_ns = costs->libc_ns - median(plain_saves_ns);
    costs->ordered_ns = costs->libc_ns - median(ordered_saves_ns);
    return true;
}
