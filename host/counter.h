/* What the daemon and the embedded clock both need to know of the counter. */
#ifndef FASTCLOCK_HOST_COUNTER_H
#define FASTCLOCK_HOST_COUNTER_H

#include "host.h"

#define CLOCKSOURCE_FOLDER "/sys/devices/system/clocksource/clocksource0/"

/* Its name as a clocksource. */
#ifdef __x86_64__
#define COUNTER_NAME "tsc"
#else
#define COUNTER_NAME "arch_sys_counter"
#endif

#define TIMED_BATCHES 32
#define BATCH_READS 32

/* On some arm64 CPUs the counter has an erratum, and the kernel traps each read to correct it. The
 * least of many batches is compared, which a busy host does not change. Timed once. */
static inline bool counter_is_slow(void)
{
    static int64_t counter_ns = INT64_MAX, kernel_ns = INT64_MAX;
    static int batches;

    for (; batches < TIMED_BATCHES; batches++) {
        const int64_t start_ns = host_clock_ns(CLOCK_MONOTONIC);
        for (int read = 0; read < BATCH_READS; read++)
            __asm__ __volatile__("" : : "r"(fastclock_counter()));

        const int64_t middle_ns = host_clock_ns(CLOCK_MONOTONIC);
        int64_t end_ns = middle_ns;
        for (int read = 0; read < BATCH_READS; read++)
            end_ns = host_clock_ns(CLOCK_MONOTONIC);
        counter_ns = earlier_of(counter_ns, middle_ns - start_ns);
        kernel_ns = earlier_of(kernel_ns, end_ns - middle_ns);
    }
    return counter_ns > kernel_ns;
}

#endif
