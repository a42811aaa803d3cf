/* The counter and the kernel's clocks. */
#include "host.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

typedef int gettime_function(clockid_t, struct timespec *);

static gettime_function *libc_gettime = clock_gettime;

/* Under the preload library, clock_gettime gives fastclock's own time, and the daemon would follow
 * itself. So it takes the function straight from libc. */
__attribute__((constructor)) static void find_libc_gettime(void)
{
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = libc && sizeof(time_t) == sizeof(long) ? dlsym(libc, "clock_gettime") : NULL;

    if (symbol)
        memcpy(&libc_gettime, &symbol, sizeof libc_gettime);
}

uint64_t host_counter(void)
{
    return fastclock_counter_ordered();
}

int64_t host_clock_ns(clockid_t clock_id)
{
    struct timespec time = {0, 0};

    libc_gettime(clock_id, &time);
    return timespec_ns(time);
}
