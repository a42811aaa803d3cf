#ifndef FASTCLOCK_CLIENT_VDSO_H
#define FASTCLOCK_CLIENT_VDSO_H

#include "next_gettime.h"

/* The kernel's own clock_gettime, which libc's wraps; null if there is none. vdso(7) has the rules:
 * it returns a negative errno value, and sets none. */
fastclock_gettime_function *fastclock_vdso_gettime(void);

#endif
