/* The choices of --reads: which of the preload library's reads are ordered. */
#ifndef FASTCLOCK_COMMON_PRELOAD_H
#define FASTCLOCK_COMMON_PRELOAD_H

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

/* The default keeps libc's order. A program's stderr is not the library's to write on, so a
 * misspelt word gets that too. */
static inline enum reads reads_in_force(void)
{
    const char *word = getenv(READS_VARIABLE);
    enum reads reads = READS_PLAIN;

    while (reads != READS_ORDERED && !(word && strcasecmp(word, reads_name(reads)) == 0))
        reads++;
    return reads;
}

/* Programs compare monotonic and boottime across threads, so mixed reads order those. */
static inline bool reads_are_ordered(enum reads reads, enum fastclock_clock clock)
{
    return reads == READS_MIXED ? clock == FASTCLOCK_MONOTONIC || clock == FASTCLOCK_BOOTTIME
                                : reads == READS_ORDERED;
}

#endif
