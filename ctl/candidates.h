/* The clocks that `clocks` compares. */
#ifndef FASTCLOCKCTL_CANDIDATES_H
#define FASTCLOCKCTL_CANDIDATES_H

#include "common/ns.h"

enum candidate_kind {
    KERNEL_CLOCK,
    BARE_COUNTER, /* reads cycles, not nanoseconds */
    OUR_FINE,
    OUR_COARSE
};

struct candidate {
    const char *name;
    enum candidate_kind kind;
    clockid_t clock_id; /* the kernel's clock that it is, or stands in for */
    /* Reads `times` times, inline, and returns the last value. */
    int64_t (*read)(int times);
};

/* Those that this CPU can run. Returns how many. */
size_t list_candidates(const struct candidate **list);

#endif
