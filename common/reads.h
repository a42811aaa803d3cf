/* The choices of --reads: which of the preload library's reads are ordered. */
#ifndef FASTCLOCK_COMMON_READS_H
#define FASTCLOCK_COMMON_READS_H

#include <stdlib.h>
#include <strings.h>

#include "fastclock.h"

#define READS_VARIABLE "FASTCLOCK_PRELOAD_READS"

enum reads {
    READS_PLAIN,
    READS_MIXED,
    READS_ORDERED,
    READS_CHOICES
};

static inline const char *reads_name(enum reads reads)
{
    static const char *const names[READS_CHOICES] = {"plain", "mixed", "ordered"};

    return names[reads];
}

/* A program's stderr is not the library's to write on, so a misspelt word gets the safest reads. */
static inline enum reads reads_in_force(void)
{
    const char *word = getenv(READS_VARIABLE);

    if (!word || !*word || strcasecmp(word, reads_name(READS_MIXED)) == 0)
        return READS_MIXED;
    return strcasecmp(word, reads_name(READS_PLAIN)) == 0 ? READS_PLAIN : READS_ORDERED;
}

/* Programs compare monotonic and boottime across threads, so mixed reads order those. */
static inline bool reads_are_ordered(enum reads reads, enum fastclock_clock clock)
{
    return reads == READS_MIXED ? clock == FASTCLOCK_MONOTONIC || clock == FASTCLOCK_BOOTTIME
                                : reads == READS_ORDERED;
}

#endif
