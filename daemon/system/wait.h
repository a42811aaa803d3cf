/* How the daemon's threads wait. Any thread can wait for a wake-up from another. The main thread
 * also waits for a time, a clock step or a signal: on io_uring, or with ppoll where that is
 * refused. */
#ifndef FASTCLOCK_DAEMON_SYSTEM_WAIT_H
#define FASTCLOCK_DAEMON_SYSTEM_WAIT_H

#include <liburing.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/eventfd.h>

#include "common/ns.h"

#define NO_TIMEOUT (-1)

/* A descriptor, or -1 with errno set. To send a wake-up on it never blocks, and the wake-up is kept
 * until it is taken. */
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

/* Returns whether a wake-up came. It is not a semaphore, whose timeout follows realtime in older C
 * libraries and so would be stepped. */
static inline bool wakeup_wait(int wakeup, int64_t timeout_ns)
{
    const struct timespec timeout = ns_timespec(timeout_ns);
    const bool is_woken = ppoll(&(struct pollfd){.fd = wakeup, .events = POLLIN}, 1,
                                timeout_ns == NO_TIMEOUT ? NULL : &timeout, NULL) > 0;

    if (is_woken)
        wakeup_clear(wakeup);
    return is_woken;
}

enum {
    WAKE_STEP = 1,
    WAKE_RELOAD = 2,
    WAKE_STOP = 4
};

enum wait_source {
    SOURCE_STEPS,
    SOURCE_SIGNALS,
    SOURCE_WAKEUP,
    SOURCES
};

struct waiter {
    int descriptors[SOURCES];
    bool uses_io_uring;
    struct io_uring ring;
    bool watched[SOURCES];
};

/* Call it before any thread starts. From then on, signals arrive through waiter_wait only. */
void wait_block_signals(void);

/* Logs why not. */
bool waiter_open(struct waiter *waiter, int wakeup);

/* Returns WAKE_ flags. With none, the time has come, another thread has sent a wake-up, or the wait
 * was cut short. */
unsigned waiter_wait(struct waiter *waiter, int64_t timeout_ns);

#endif
