#ifndef FASTCLOCK_CLIENT_NEXT_GETTIME_H
#define FASTCLOCK_CLIENT_NEXT_GETTIME_H

#include "common/ns.h"

/* How a program that links the library gets past the preload library, when it runs under both. */

typedef int fastclock_gettime_function(clockid_t clock_id, struct timespec *time);

/* The preload library exports this. Given its own clock_gettime, it returns the next one in the
 * loader's order, usually libc's. Any other, such as libfaketime's, comes back as it is. */
FASTCLOCK_EXPORT fastclock_gettime_function *
fastclock_preload_beneath(fastclock_gettime_function *function);

/* The kernel's own clock_gettime, found without the loader's help. */

/* Points fastclock_system_vdso_gettime at it, if this process has a vDSO. */
void fastclock_use_vdso(void);

#endif
