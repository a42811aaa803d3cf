/* Waiting, for a time, a clock step or a signal: on io_uring, or with ppoll where it is refused. */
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
    SOURCES
};

struct loop {
    int descriptors[SOURCES];
    bool uses_io_uring;
    struct io_uring ring;
    bool watched[SOURCES];
};

/* Logs why not. From here on, signals arrive through loop_wait only. */
bool loop_open(struct loop *loop);
void loop_close(struct loop *loop);

/* Returns WAKE_ flags. With none, the time has come, or the wait was cut short. */
unsigned loop_wait(struct loop *loop, int64_t timeout_ns);

#endif
