/* The library's way to the kernel's clock. The preload library replaces this file. */
#include "client/core/system.h"

int fastclock_system_gettime(clockid_t clock_id, struct timespec *time)
{
    return clock_gettime(clock_id, time);
}
