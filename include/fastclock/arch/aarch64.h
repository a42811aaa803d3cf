#ifndef FASTCLOCK_ARCH_H
#define FASTCLOCK_ARCH_H

#define FASTCLOCK_HAS_COUNTER 1
#define FASTCLOCK_PAGE_BYTES 65536

FASTCLOCK_HELPER uint64_t fastclock_arch_counter(uint64_t *low)
{
    uint64_t counter;
    __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(counter));
    *low = counter;
    return counter;
}

FASTCLOCK_HELPER void fastclock_arch_order(void)
{
    __asm__ __volatile__("isb" ::: "memory");
}

/* As strong as the kernel's clock_gettime. isb alone does not wait for earlier loads, hence the
 * first dmb. No barrier orders a counter read before later loads, but one does order a load; so a
 * load is made whose address depends on the counter. */
FASTCLOCK_HELPER uint64_t fastclock_arch_ordered_counter(uint64_t *low)
{
    uint64_t counter, address;
    __asm__ __volatile__("dmb ishld\n"
                         "isb\n"
                         "mrs %0, cntvct_el0\n"
                         "eor %1, %0, %0\n"
                         "add %1, sp, %1\n"
                         "ldr xzr, [%1]\n"
                         "dmb ishld"
                         : "=&r"(counter), "=r"(address)
                         :
                         : "memory");
    *low = counter;
    return counter;
}

#endif
