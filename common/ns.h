/* Nanoseconds: units, and arithmetic that no content of a segment can make undefined. */
#ifndef FASTCLOCK_COMMON_NS_H
#define FASTCLOCK_COMMON_NS_H

#include <string.h>

#include "fastclock.h"

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)
#define NS_PER_HOUR (3600 * NS_PER_S)
#define NS_PER_DAY (24 * NS_PER_HOUR)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline int64_t later_of(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

static inline int64_t earlier_of(int64_t a_ns, int64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}

/* These two wrap, as fastclock_add does. */
static inline int64_t ns_plus(int64_t a_ns, int64_t b_ns)
{
    return fastclock_add(a_ns, (uint64_t)b_ns);
}

static inline int64_t ns_minus(int64_t a_ns, int64_t b_ns)
{
    return fastclock_add(a_ns, -(uint64_t)b_ns);
}

static inline int64_t timespec_ns(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec);
}

static inline struct timespec ns_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = (time_t)(ns / NS_PER_S), .tv_nsec = (long)(ns % NS_PER_S)};
}

#endif
