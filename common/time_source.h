/* The names of true time's sources, in TimeSource=, the log and the tool's output. */
#ifndef FASTCLOCK_COMMON_TIME_SOURCE_H
#define FASTCLOCK_COMMON_TIME_SOURCE_H

#include "ns.h"

#define TIME_SOURCES (FASTCLOCK_TIME_SOURCE_KERNEL + 1)

/* Empty for none, and for one that this release does not know. */
static inline const char *time_source_name(uint64_t source)
{
    static const char *const names[TIME_SOURCES] = {"", "chrony", "timesyncd", "kernel"};

    return names[source < TIME_SOURCES ? source : FASTCLOCK_TIME_SOURCE_NONE];
}

#endif
