/* Waiting, for a time, a clock step, a signal or a bell: on io_uring, or with ppoll where that is
 * refused. */
#ifndef FASTCLOCKD_LOOP_H
#define FASTCLOCKD_LOOP_H

#include <liburing.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    WAKE_STEP = 1,
    WAKE_RELOAD = 2,
    WAKE_STOP = 4
};

enum loop_source {
    SOURCE_STEPS,
    SOURCE_SIGNALS,
    SOURCE_BELL,
    SOURCES
};

struct loop {
    int descriptors[SOURCES];
    bool uses_io_uring;
    struct io_uring ring;
    bool watched[SOURCES];
};

/* Call it before any thread starts. From then on, signals arrive through loop_wait only. */
void loop_block_signals(void);

/* Logs why not. */
bool loop_open(struct loop *loop, int bell);

/* Returns WAKE_ flags. With none, the time has come, the bell has rung, or the wait was cut
 * short. */
unsigned loop_wait(struct loop *loop, int64_t timeout_ns);

#endif
