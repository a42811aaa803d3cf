/* The daemon's threads, and the little that they share.
 *
 * The publishing thread (turn.c) blocks on nothing but its own wait. The steward does whatever can
 * block: files, sysfs, the configuration and the comparison of cores. The guard watches over the
 * publishing thread from another CPU. A fourth thread writes the log (log.c). */
#ifndef FASTCLOCKD_CREW_H
#define FASTCLOCKD_CREW_H

#include "agenda.h"

/* Each word has one thread that stores to it, except the two flags, which their reader clears. */
struct crew {
    int publisher_bell;
    int steward_bell;
    int guard_bell;

    /* From the steward. It leaves the orders alone for as long as has_orders is set. */
    struct orders orders;
    bool has_orders;
    int wanted_cpu;

    /* From the publishing thread. */
    int64_t due_ns; /* monotonic: when it means to wake next */
    int last_ran_on;
    uint64_t jumps;
    bool is_ticking;
    bool is_settled; /* under the last orders that it took */
    bool reload_asked;
};

#endif
