/* How one thread wakes another. Ringing never blocks, and a ring that nobody has heard is kept. */
#ifndef FASTCLOCKD_BELL_H
#define FASTCLOCKD_BELL_H

#include <poll.h>
#include <sys/eventfd.h>

#include "common/ns.h"

#define UNTIL_RUNG (-1)

/* A descriptor, or -1 with errno set. */
static inline int bell_open(void)
{
    return eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
}

static inline void bell_ring(int bell)
{
    eventfd_write(bell, 1);
}

static inline void bell_silence(int bell)
{
    eventfd_read(bell, &(eventfd_t){0});
}

/* Not a semaphore, whose timeout follows realtime in older C libraries and so would be stepped. */
static inline void bell_wait(int bell, int64_t timeout_ns)
{
    const struct timespec timeout = ns_timespec(timeout_ns);

    if (ppoll(&(struct pollfd){.fd = bell, .events = POLLIN}, 1,
              timeout_ns == UNTIL_RUNG ? NULL : &timeout, NULL) > 0)
        bell_silence(bell);
}

#endif
