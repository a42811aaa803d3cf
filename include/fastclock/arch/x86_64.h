#ifndef FASTCLOCK_ARCH_H
#define FASTCLOCK_ARCH_H

#define FASTCLOCK_HAS_COUNTER 1
#define FASTCLOCK_PAGE_BYTES 4096

/* `low` receives at least the counter's low 32 bits, which are ready two cycles before the rest. */
FASTCLOCK_HELPER uint64_t fastclock_arch_counter(uint64_t *low)
{
    uint64_t eax, edx;
    __asm__ __volatile__("rdtsc" : "=a"(eax), "=d"(edx));
    *low = eax;
    return edx << 32 | eax;
}

/* lfence costs no more than rdtscp, which some virtual CPUs lack. */
FASTCLOCK_HELPER void fastclock_arch_order(void)
{
    __asm__ __volatile__("lfence" ::: "memory");
}

FASTCLOCK_HELPER uint64_t fastclock_arch_ordered_counter(uint64_t *low)
{
    fastclock_arch_order();
    return fastclock_arch_counter(low);
}

#endif
