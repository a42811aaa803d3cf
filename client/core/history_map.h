/* The mapping of the segment's whole file, which holds the history. The window has only the
 * first page, and this is made when it is first needed. One thread at a time may open or map the
 * file, for either of the two, so the lock for that is here too. */
#ifndef FASTCLOCK_CLIENT_CORE_HISTORY_MAP_H
#define FASTCLOCK_CLIENT_CORE_HISTORY_MAP_H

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

/* Whether the window shows that file. Call it with the mapping lock. */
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

/* The whole file, if at least `bytes` of it are mapped already; or null. */
static inline const struct fastclock_segment *mapped_history(const struct reader *reader,
                                                             size_t bytes)
{
    const struct history_map *map = FASTCLOCK_LOAD(reader->history_map);

    return map && FASTCLOCK_LOAD(map->bytes) >= bytes ? FASTCLOCK_LOAD(map->segment) : NULL;
}

/* Like mapped_history, but it maps the file if need be. It waits a little for another thread that
 * is mapping a file. */
const struct fastclock_segment *fastclock_map_history(struct reader *reader, size_t bytes);

/* Maps enough addresses for any growth of the history. Call it with the mapping lock. */
void fastclock_map_largest_history(struct reader *reader);

/* Replaces the maps with zeros, which releases their file. */
void fastclock_drop_history_maps(struct reader *reader);

#endif
