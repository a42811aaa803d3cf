/* What the linked library does when it is loaded and unloaded. The preload library has its own. */
#include <pthread.h>

#include "client/core/history_map.h"
#include "loading.h"
#include "next_gettime.h"
#include "process.h"

/* Defined here, so that a static link takes this file with the rest. */
int (*fastclock_system_gettime)(clockid_t clock_id, struct timespec *time) = clock_gettime;
int (*fastclock_system_vdso_gettime)(clockid_t clock_id, struct timespec *time) = clock_gettime;

#pragma weak fastclock_preload_beneath

#ifdef FASTCLOCK_ANY_LIBC
/* For one binary that a JVM loads under glibc or musl. glibc's pthread_atfork is a static wrapper
 * round this, which musl lacks; there, a JVM's child only ever calls exec. */
int register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void),
                    void *library) __asm__("__register_atfork") __attribute__((weak));

void fastclock_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    if (register_atfork)
        register_atfork(before, in_parent, in_child, NULL);
}
#else
void fastclock_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    pthread_atfork(before, in_parent, in_child);
}
#endif

__attribute__((constructor)) static void start(void)
{
    fastclock_use_vdso();
    /* Under the preload library, clock_gettime is our own clock, and we would measure ourselves. */
    if (fastclock_preload_beneath)
        FASTCLOCK_STORE(fastclock_system_gettime, fastclock_preload_beneath(clock_gettime));
    /* Now, since a first read in a signal handler could not call pthread_atfork. */
    if (FASTCLOCK_HAS_COUNTER)
        fastclock_at_fork(NULL, NULL, fastclock_process_after_fork);
}

/* Unloading a plugin unmaps its window, but not its history. Destructors also run at exit, when
 * other threads may still be converting; so the history is blanked, and only in a plugin. */
__attribute__((destructor)) static void finish(void)
{
    if (FASTCLOCK_LOAD(fastclock_process_reader.history_map) && is_in_plugin())
        fastclock_drop_history_maps(&fastclock_process_reader);
}
