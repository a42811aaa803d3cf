/* The nanoseconds that a clock call adds to a program on this host. */
#ifndef FASTCLOCK_CTL_RUN_CALL_COSTS_H
#define FASTCLOCK_CTL_RUN_CALL_COSTS_H

#include <stdbool.h>

struct call_costs {
    double libc_ns, plain_ns, ordered_ns;
};

/* By a short trial in this process. False if the preload library does not get the counter. */
bool measure_call_costs(const char *preload_path, struct call_costs *costs);

#endif
