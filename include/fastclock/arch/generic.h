/* No counter that we know: every read goes to the kernel. */
#ifndef FASTCLOCK_ARCH_H
#define FASTCLOCK_ARCH_H

#define FASTCLOCK_HAS_COUNTER 0

FASTCLOCK_HELPER uint64_t fastclock_arch_counter(uint64_t *low)
{
    *low = 0;
    return 0;
}

FASTCLOCK_HELPER void fastclock_arch_order(void)
{
}

#endif
