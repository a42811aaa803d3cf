/* No counter that we know: every read goes to the kernel. */
#ifndef FASTCLOCK_ARCH_H
#define FASTCLOCK_ARCH_H

#define FASTCLOCK_HAS_COUNTER 0
#define FASTCLOCK_PAGE_BYTES 8 /* nothing is ever mapped */

FASTCLOCK_HELPER uint64_t fastclock_arch_counter(uint64_t *low)
{
    *low = 0;
    return 0;
}

FASTCLOCK_HELPER void fastclock_arch_order(void)
{
}

FASTCLOCK_HELPER uint64_t fastclock_arch_ordered_counter(uint64_t *low)
{
    return fastclock_arch_counter(low);
}

#endif
