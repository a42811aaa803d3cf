#ifndef FASTCLOCK_ARCH_H
#define FASTCLOCK_ARCH_H

#define FASTCLOCK_HAS_COUNTER 1

FASTCLOCK_HELPER uint64_t fastclock_arch_counter(uint64_t *low)
{
    uint64_t counter;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(counter));
    *low = counter;
    return counter;
}

/* The barrier that the kernel's clock_gettime puts before its own read. */
FASTCLOCK_HELPER void fastclock_arch_order(void)
{
    __asm__ __volatile__("isb" ::: "memory");
}

#endif
