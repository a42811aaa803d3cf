/* The file in which every process under `fastclockctl run --report` counts its clock calls. */
#ifndef FASTCLOCK_COMMON_CALL_COUNTS_H
#define FASTCLOCK_COMMON_CALL_COUNTS_H

#include "ns.h"

#define CALL_COUNTS_VARIABLE "FASTCLOCK_CALL_COUNTS"

/* After those of enum fastclock_clock come the ones that stay with libc. */
enum {
    RAW_CLOCK = FASTCLOCK_CLOCKS,
    OTHER_CLOCKS,
    COUNTED_CLOCKS
};

/* The first threads to call get a tally each, and add to it without an atomic instruction. Any
 * later ones share the rest. */
#define OWN_TALLIES 2048
#define SHARED_TALLIES 64

struct call_tally {
    _Alignas(128) uint64_t fast[COUNTED_CLOCKS];
    uint64_t slow[COUNTED_CLOCKS];
};

struct call_counts {
    uint64_t programs; /* that have loaded the library */
    uint64_t threads;  /* that have been given a tally */
    struct call_tally tallies[OWN_TALLIES + SHARED_TALLIES];
};

#endif
