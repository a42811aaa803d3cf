/* The clocks that `clocks` compares. */
#ifndef FASTCLOCK_CTL_CHECK_CLOCK_TABLE_H
#define FASTCLOCK_CTL_CHECK_CLOCK_TABLE_H

#include "common/ns.h"

enum clock_kind {
    KERNEL_CLOCK,
    BARE_COUNTER, /* reads cycles, not nanoseconds */
    OUR_FINE,
    OUR_COARSE
};

struct timed_clock {
    const char *name;
    enum clock_kind kind;
    clockid_t clock_id; /* the kernel's clock that it is, or stands in for */
    /* Reads `times` times, inline, and returns the last value. */
    int64_t (*read)(int times);
};

/* Those that this CPU can run. Returns how many. */
size_t list_clocks(const struct timed_clock **list);

#endif
