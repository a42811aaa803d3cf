/* Stands in for <fastclock/arch/...>, so that the real inline read takes the simulated counter. The
 * build includes it before anything else. */
#ifndef FASTCLOCK_ARCH_H
#define FASTCLOCK_ARCH_H

#include <stdint.h>

#define FASTCLOCK_HAS_COUNTER 1
#define FASTCLOCK_PAGE_BYTES 4096

uint64_t simulated_counter(void);

static inline uint64_t fastclock_arch_counter(uint64_t *low)
{
    return *low = simulated_counter();
}

static inline uint64_t fastclock_arch_ordered_counter(uint64_t *low)
{
    return fastclock_arch_counter(low);
}

static inline void fastclock_arch_order(void)
{
}

#endif
