/* Waiting, for a time, a clock step, a signal or another thread's wake-up: on io_uring, or with
 * ppoll where that is refused. */
#ifndef FASTCLOCK_DAEMON_SYSTEM_WAIT_H
#define FASTCLOCK_DAEMON_SYSTEM_WAIT_H

#include <liburing.h>
#include <stdbool.h>
#include <stdint.h>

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
