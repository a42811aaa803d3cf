/* Scope-bound clean-up, for the daemon and the tool. */
#ifndef FASTCLOCK_COMMON_CLEANUP_H
#define FASTCLOCK_COMMON_CLEANUP_H

#include <stdlib.h>
#include <unistd.h>

static inline void close_descriptor(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}

static inline void free_pointer(void *pointer)
{
    free(*(void **)pointer);
}

/* Hands a descriptor on, out of its scope's care. */
static inline int take_descriptor(int *descriptor)
{
    const int taken = *descriptor;

    *descriptor = -1;
    return taken;
}

#define AUTO_CLOSE __attribute__((cleanup(close_descriptor)))
#define AUTO_FREE __attribute__((cleanup(free_pointer)))

#endif
