/* What `fastclockctl run` and the preload library agree on: which reads are ordered, and the
 * file in which calls are counted. */
#ifndef FASTCLOCK_COMMON_PRELOAD_H
#define FASTCLOCK_COMMON_PRELOAD_H

#include <stdlib.h>
#include <strings.h>

#include "ns.h"

#define READS_VARIABLE "FASTCLOCK_PRELOAD_READS"

/* The choices of --reads. */
enum reads {
    READS_PLAIN,
    READS_MIXED,
    READS_ORDERED,
    READS_AUTO, /* ordered where the kernel's own call is slow, and libc's elsewhere */
    READS_CHOICES
};

static inline const char *reads_name(enum reads reads)
{
    static const char *const names[READS_CHOICES] = {"plain", "mixed", "ordered", "auto"};

    return names[reads];
}

/* A program's stderr is not the library's to write on, so a misspelt word gets the default. */
static inline enum reads reads_in_force(void)
{
    const char *word = getenv(READS_VARIABLE);
    enum reads reads = READS_PLAIN;

    while (reads != READS_AUTO && !(word && strcasecmp(word, reads_name(reads)) == 0))
        reads++;
    return reads;
}

/* Programs compare monotonic and boottime across threads, so mixed reads order those. */
static inline bool reads_are_ordered(enum reads reads, enum fastclock_clock clock)
{
    return reads == READS_MIXED ? clock == FASTCLOCK_MONOTONIC || clock == FASTCLOCK_BOOTTIME
                                : reads != READS_PLAIN;
}

/* Where the kernel's call is fast, an ordered read saves too little for the risk that a timed wait
 * ends early while the kernel changes its rate. `segment` is zeros if there is none. */
static inline bool reads_are_served(enum reads reads, const struct fastclock_segment *segment)
{
    return reads != READS_AUTO || FASTCLOCK_LOAD(segment->report.kernel_call_is_slow);
}

/* Names the file in which every process under `fastclockctl run --report` counts its calls. */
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
