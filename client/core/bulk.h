/* Many counter values along one line, by the CPU's vector unit where it has one. */
#ifndef FASTCLOCK_CORE_BULK_H
#define FASTCLOCK_CORE_BULK_H

#include "common/ns.h"

/* Converts values until one lies outside the stretch, and returns how many. It may write to the
 * rest of `ns`, but changes no counter value if the two arrays are the same. A stretch must end
 * within 2^32 cycles of its cycle_last. */
typedef size_t bulk_function(const struct fastclock_stretch *stretch, const uint64_t *counters,
                             int64_t *ns, size_t count);

bulk_function fastclock_bulk_scalar;

/* The fastest on this CPU. All give the same nanosecond. */
bulk_function *fastclock_bulk(void);

#endif
