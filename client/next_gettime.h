/* How the library reaches a clock_gettime that is not our own: the one beneath the preload
 * library, when a program runs under both, and the kernel's. */
#ifndef FASTCLOCK_CLIENT_NEXT_GETTIME_H
#define FASTCLOCK_CLIENT_NEXT_GETTIME_H

#include "common/ns.h"

typedef int fastclock_gettime_function(clockid_t clock_id, struct timespec *time);

/* The preload library exports this. Given its own clock_gettime, it returns the next one in the
 * loader's order, usually libc's. Any other, such as libfaketime's, comes back as it is. */
FASTCLOCK_EXPORT fastclock_gettime_function *
fastclock_preload_beneath(fastclock_gettime_function *function);

/* Points fastclock_system_vdso_gettime at the kernel's, if this process has a vDSO. It finds that
 * without the loader's help. */
void fastclock_use_vdso(void);

/* Whether the program itself defines that clock_gettime, as a deterministic simulator does. Such a
 * function gives real time until a thread begins to simulate, so no comparison of clocks could
 * tell. */
bool fastclock_is_programs_own(fastclock_gettime_function *function);

#endif
