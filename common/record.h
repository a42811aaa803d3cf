/* How a record of the history gives monotonic time as well as realtime. */
#ifndef FASTCLOCK_COMMON_RECORD_H
#define FASTCLOCK_COMMON_RECORD_H

#include "ns.h"

/* A record has only 32 spare bits, so they name an entry in the table of realtime's past offsets.
 * The rest of them are a hash of the result. That exposes an entry which has since been reused, and
 * a tag which an older daemon has left standing. It is never 0. */
static inline uint32_t monotonic_tag(int64_t monotonic_ns, uint32_t entry)
{
    const uint32_t hash = (uint32_t)((uint64_t)monotonic_ns * UINT64_C(0x9e3779b97f4a7c15) >> 32);

    return (hash & ~(uint32_t)(FASTCLOCK_PAST_OFFSETS - 1)) | UINT32_C(1) << 31 | entry;
}

static inline bool tagged_monotonic_ns(const struct fastclock_past_offsets *past, uint32_t tag,
                                       int64_t realtime_ns, int64_t *monotonic_ns)
{
    const uint32_t entry = tag % FASTCLOCK_PAST_OFFSETS;

    *monotonic_ns = ns_minus(realtime_ns, FASTCLOCK_LOAD(past->offset_ns[entry]));
    return monotonic_tag(*monotonic_ns, entry) == tag;
}

#endif
