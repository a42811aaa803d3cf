/* One thread at a time opens or maps the segment's file. */
#ifndef FASTCLOCK_CLIENT_CORE_MAPPING_LOCK_H
#define FASTCLOCK_CLIENT_CORE_MAPPING_LOCK_H

#include "state.h"

/* How long a process waits before it tries the segment's path again. */
#define ATTACH_INTERVAL_NS (200 * NS_PER_MS)

/* The wait for the lock has an end, because the caller may be a signal handler that has interrupted
 * the very thread which holds it. */
#define MOST_PAUSES 1000
#define PAUSE_NS (50 * NS_PER_US)

/* False if another thread has the lock. */
static inline bool begin_mapping(struct reader *reader, bool may_wait)
{
    for (int pauses = 0; __atomic_exchange_n(&reader->is_mapping, true, __ATOMIC_ACQUIRE);
         pauses++) {
        if (!may_wait || pauses == MOST_PAUSES)
            return false;
        fastclock_system_sleep(PAUSE_NS);
    }
    return true;
}

static inline void end_mapping(struct reader *reader)
{
    FASTCLOCK_STORE(reader->is_mapping, false);
}

/* Call it with the lock. */
static inline bool is_in_window(const struct reader *reader, const struct opened_file *file)
{
    return state_of(load_gate(reader)) != DETACHED && reader->window_file.device == file->device &&
           reader->window_file.inode == file->inode;
}

/* Whether a try made at `tried_ns` is too recent for another. That time can lie in the future,
 * since a faked clock can be set back. */
static inline bool is_too_soon(int64_t tried_ns)
{
    const int64_t since_ns = ns_minus(system_clock_ns(CLOCK_MONOTONIC), tried_ns);

    return tried_ns != 0 && since_ns > -ATTACH_INTERVAL_NS && since_ns < ATTACH_INTERVAL_NS;
}

#endif
