#include "clock_table.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <x86intrin.h>
#endif

#define READER(name, expression)                                 \
    static int64_t name(int times)                               \
    {                                                            \
        int64_t value = 0;                                       \
        while (times-- > 0) {                                    \
            value = (int64_t)(expression);                       \
            __asm__ __volatile__("" : "+r"(value) : : "memory"); \
        }                                                        \
        return value;                                            \
    }

static inline int64_t kernel_ns(clockid_t clock_id)
{
    struct timespec time;

    clock_gettime(clock_id, &time);
    return timespec_ns(time);
}

#ifdef __x86_64__
static inline uint64_t counter_after_cpuid(void)
{
    unsigned leaf = 0;

    __asm__ __volatile__("cpuid" : "+a"(leaf) : : "rbx", "rcx", "rdx");
    return fastclock_counter();
}

static bool has_rdtscp(void)
{
    unsigned eax, ebx, ecx, edx;

    return __get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) && (edx & 1u << 27);
}

READER(read_cpuid_rdtsc, counter_after_cpuid())
READER(read_rdtscp, __rdtscp(&(unsigned){0}))
#define COUNTER "rdtsc"
#define BARRIER "lfence"
#else
#define COUNTER "cntvct_el0"
#define BARRIER "isb"
#endif

READER(read_realtime, kernel_ns(CLOCK_REALTIME))
READER(read_monotonic, kernel_ns(CLOCK_MONOTONIC))
READER(read_raw, kernel_ns(CLOCK_MONOTONIC_RAW))
READER(read_realtime_coarse, kernel_ns(CLOCK_REALTIME_COARSE))
READER(read_monotonic_coarse, kernel_ns(CLOCK_MONOTONIC_COARSE))
READER(read_boottime, kernel_ns(CLOCK_BOOTTIME))
READER(read_tai, kernel_ns(CLOCK_TAI))
READER(read_counter, fastclock_counter())
READER(read_ordered_counter, fastclock_counter_ordered())
READER(read_our_realtime, fastclock_realtime_ns())
READER(read_our_monotonic, fastclock_monotonic_ns())
READER(read_our_ordered, fastclock_monotonic_ordered_ns())
READER(read_our_coarse, fastclock_realtime_coarse_ns())

size_t list_clocks(const struct timed_clock **list)
{
    static const struct timed_clock all[] = {
        {"CLOCK_REALTIME", KERNEL_CLOCK, CLOCK_REALTIME, read_realtime},
        {"CLOCK_MONOTONIC", KERNEL_CLOCK, CLOCK_MONOTONIC, read_monotonic},
        {"CLOCK_MONOTONIC_RAW", KERNEL_CLOCK, CLOCK_MONOTONIC_RAW, read_raw},
        {"CLOCK_REALTIME_COARSE", KERNEL_CLOCK, CLOCK_REALTIME_COARSE, read_realtime_coarse},
        {"CLOCK_MONOTONIC_COARSE", KERNEL_CLOCK, CLOCK_MONOTONIC_COARSE, read_monotonic_coarse},
        {"CLOCK_BOOTTIME", KERNEL_CLOCK, CLOCK_BOOTTIME, read_boottime},
        {"CLOCK_TAI", KERNEL_CLOCK, CLOCK_TAI, read_tai},
        {"fastclock realtime", OUR_FINE, CLOCK_REALTIME, read_our_realtime},
        {"fastclock monotonic", OUR_FINE, CLOCK_MONOTONIC, read_our_monotonic},
        {"fastclock ordered", OUR_FINE, CLOCK_MONOTONIC, read_our_ordered},
        {"fastclock coarse", OUR_COARSE, CLOCK_REALTIME_COARSE, read_our_coarse},
        {COUNTER, BARE_COUNTER, 0, read_counter},
        {BARRIER "+" COUNTER, BARE_COUNTER, 0, read_ordered_counter},
#ifdef __x86_64__
        {"cpuid+rdtsc", BARE_COUNTER, 0, read_cpuid_rdtsc},
        {"rdtscp", BARE_COUNTER, 0, read_rdtscp},
#endif
    };
    size_t count = COUNT_OF(all);

#ifdef __x86_64__
    count -= !has_rdtscp();
#endif
    while (!FASTCLOCK_HAS_COUNTER && all[count - 1].kind == BARE_COUNTER)
        count--;
    *list = all;
    return count;
}
