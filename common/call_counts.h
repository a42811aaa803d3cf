/* The file in which every process under `fastclockctl run --report` counts its clock calls. */
#ifndef FASTCLOCK_CALL_COUNTS_H
#define FASTCLOCK_CALL_COUNTS_H

#include "ns.h"

#define CALL_COUNTS_VARIABLE "FASTCLOCK_CALL_COUNTS"
/* Those that stay with libc, such as the coarse and CPU-time clocks. */
#define OTHER_CLOCKS FASTCLOCK_CLOCKS
#define COUNTED_CPUS 256

struct call_counts {
    uint64_t programs; /* that have loaded the library */
    /* Apart for each CPU, so that threads do not fight over a line. */
    struct {
        _Alignas(128) uint64_t fast[FASTCLOCK_CLOCKS + 1];
        uint64_t slow[FASTCLOCK_CLOCKS + 1];
    } cpus[COUNTED_CPUS];
};

#endif
