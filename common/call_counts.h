/* The file in which every process under `fastclockctl run --report` counts its clock calls, and
 * records what a fence costs in them. */
#ifndef FASTCLOCK_CALL_COUNTS_H
#define FASTCLOCK_CALL_COUNTS_H

#include "ns.h"

#define CALL_COUNTS_VARIABLE "FASTCLOCK_CALL_COUNTS"
/* Those that stay with libc, such as the coarse and CPU-time clocks. */
#define OTHER_CLOCKS FASTCLOCK_CLOCKS

/* The first threads to call get a tally each, and add to it without an atomic instruction. Any
 * later ones share the rest. */
#define OWN_TALLIES 2048
#define SHARED_TALLIES 64

struct call_tally {
    _Alignas(128) uint64_t fast[FASTCLOCK_CLOCKS + 1];
    uint64_t slow[FASTCLOCK_CLOCKS + 1];
};

/* Bin FENCE_BINS / 2 is a cost of zero. The first and the last also take all that lies beyond. */
#define FENCE_BINS 512
#define FENCE_BINS_PER_NS 4

struct call_counts {
    uint64_t programs; /* that have loaded the library */
    uint64_t threads;  /* that have been given a tally */
    /* A histogram of what an ordered read cost a call beyond a plain one: see fence_trial.h. */
    _Alignas(128) uint64_t fence_costs[FENCE_BINS];
    struct call_tally tallies[OWN_TALLIES + SHARED_TALLIES];
};

#endif
