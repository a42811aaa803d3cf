/* Preloaded, this makes the time the bare counter, scaled, with none of a clock's checks. It shows
 * the most that any clock can save a program. */
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/ns.h"

/* Few enough bits that the product lasts for a quarter of an hour. */
#define SHIFT 24

static uint64_t first_counter, mult;
static uint64_t first_ns[CLOCK_MONOTONIC + 1]; /* realtime's id is the one below */

static uint64_t kernel_ns(clockid_t clock_id)
{
    struct timespec now;

    syscall(SYS_clock_gettime, clock_id, &now);
    return (uint64_t)timespec_ns(now);
}

__attribute__((constructor)) static void calibrate(void)
{
    first_ns[CLOCK_REALTIME] = kernel_ns(CLOCK_REALTIME);
    first_ns[CLOCK_MONOTONIC] = kernel_ns(CLOCK_MONOTONIC);
    first_counter = fastclock_counter();
    usleep(10000);
    mult = ((kernel_ns(CLOCK_MONOTONIC) - first_ns[CLOCK_MONOTONIC]) << SHIFT) /
           (fastclock_counter() - first_counter);
}

static uint64_t counter_ns(clockid_t clock_id)
{
    return first_ns[clock_id] + ((fastclock_counter() - first_counter) * mult >> SHIFT);
}

int bare_clock_gettime(clockid_t clock_id, struct timespec *time) __asm__("clock_gettime");
int bare_gettimeofday(struct timeval *time, void *zone) __asm__("gettimeofday");

int bare_clock_gettime(clockid_t clock_id, struct timespec *time)
{
    /* Another library's constructor may call before ours has run. */
    if (FASTCLOCK_UNLIKELY((unsigned)clock_id >= COUNT_OF(first_ns) || mult == 0))
        return (int)syscall(SYS_clock_gettime, clock_id, time);

    const uint64_t ns = counter_ns(clock_id);
    *time = (struct timespec){.tv_sec = (time_t)(ns / NS_PER_S), .tv_nsec = (long)(ns % NS_PER_S)};
    return 0;
}

int bare_gettimeofday(struct timeval *time, void *zone)
{
    if (FASTCLOCK_UNLIKELY(zone || mult == 0))
        return (int)syscall(SYS_gettimeofday, time, zone);

    const uint64_t ns = counter_ns(CLOCK_REALTIME);
    time->tv_sec = (time_t)(ns / NS_PER_S);
    time->tv_usec = (suseconds_t)((uint32_t)(ns % NS_PER_S) / NS_PER_US);
    return 0;
}
