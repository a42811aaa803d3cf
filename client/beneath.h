/* How a program that links the library gets past the preload library, when it runs under both. */
#ifndef FASTCLOCK_BENEATH_H
#define FASTCLOCK_BENEATH_H

#include "common/ns.h"

typedef int fastclock_gettime_function(clockid_t clock_id, struct timespec *time);

/* The preload library exports this. Given its own clock_gettime, it returns the one that it stands
 * in front of. Any other, such as libfaketime's, comes back as it is. */
FASTCLOCK_EXPORT fastclock_gettime_function *
fastclock_preload_beneath(fastclock_gettime_function *function);

#endif
