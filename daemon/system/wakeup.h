/* How one thread wakes another. Sending never blocks, and a wake-up is kept until it is taken. */
#ifndef FASTCLOCK_DAEMON_SYSTEM_WAKEUP_H
#define FASTCLOCK_DAEMON_SYSTEM_WAKEUP_H

#include <poll.h>
#include <sys/eventfd.h>

#include "common/ns.h"

#define NO_TIMEOUT (-1)

/* A descriptor, or -1 with errno set. */
static inline int wakeup_open(void)
{
    return eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
}

static inline void wakeup_send(int wakeup)
{
    eventfd_write(wakeup, 1);
}

static inline void wakeup_clear(int wakeup)
{
    eventfd_read(wakeup, &(eventfd_t){0});
}

/* Not a semaphore, whose timeout follows realtime in older C libraries and so would be stepped. */
static inline void wakeup_wait(int wakeup, int64_t timeout_ns)
{
    const struct timespec timeout = ns_timespec(timeout_ns);

    if (ppoll(&(struct pollfd){.fd = wakeup, .events = POLLIN}, 1,
              timeout_ns == NO_TIMEOUT ? NULL : &timeout, NULL) > 0)
        wakeup_clear(wakeup);
}

#endif
