/* Many counter values along one line, by the CPU's vector unit where it has one. */
#ifndef FASTCLOCK_CLIENT_CONVERT_VECTOR_H
#define FASTCLOCK_CLIENT_CONVERT_VECTOR_H

#include "common/ns.h"

/* Converts values until one lies outside the stretch, and returns how many. It may write to the
 * rest of `ns`, but changes no counter value if the two arrays are the same. A stretch must end
 * within 2^32 cycles of its cycle_last. */
typedef size_t vector_function(const struct fastclock_stretch *stretch, const uint64_t *counters,
                               int64_t *ns, size_t count);

vector_function fastclock_convert_scalar;

/* The fastest on this CPU. All give the same nanosecond. */
vector_function *fastclock_vector_function(void);

#endif
