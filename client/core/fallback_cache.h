/* Remembers that the kernel's time can be returned as it is, until something changes.
 *
 * With no daemon, every read takes the slow path, and a full read there costs several calls to the
 * kernel. So a full read that ends with the kernel's own time records a key: the sum of everything
 * that could alter that outcome. A later read that comes to the same sum returns the kernel's time
 * at once. A key is one word, so that no thread can see half of one. */
#ifndef FASTCLOCK_CLIENT_CORE_FALLBACK_CACHE_H
#define FASTCLOCK_CLIENT_CORE_FALLBACK_CACHE_H

#include "reader.h"

/* A fine key lasts for at most 2^27 ns, or 134 ms, so that the process goes on trying to attach. A
 * coarse one lasts until the kernel's coarse clock moves. */
#define FINE_KEY_SHIFT 27

/* The state, and those words of the segment that change with each slot or tick. */
static inline uint64_t state_sum(const struct fastclock_window *window, enum resolution resolution)
{
    const struct fastclock_segment *segment = &window->page.segment;
    const uint64_t gate = FASTCLOCK_LOAD(window->gate);

    if (resolution == COARSE)
        return gate + (uint64_t)FASTCLOCK_LOAD(segment->coarse.time_ns[FASTCLOCK_MONOTONIC]);
    /* The 1 keeps a key from equalling an empty cache in the first moments of uptime. */
    return gate + 1 + FASTCLOCK_LOAD(segment->ring[0].sequence) +
           FASTCLOCK_LOAD(segment->ring[1].sequence) +
           (uint64_t)FASTCLOCK_LOAD(segment->timeline.floor_ns);
}

static inline uint64_t fallback_key(uint64_t sum, enum resolution resolution, int64_t kernel_ns)
{
    return sum + ((uint64_t)kernel_ns >> (resolution == FINE ? FINE_KEY_SHIFT : 0));
}

/* `sum` must be from before the full read looked at anything: if the state has changed since, the
 * key then never matches. Stores only on a change, since other threads are reading this line. */
static inline void cache_fallback(struct reader *reader, uint64_t sum, enum resolution resolution,
                                  enum fastclock_clock clock, int64_t kernel_ns)
{
    const uint64_t key = fallback_key(sum, resolution, kernel_ns);

    if (FASTCLOCK_LOAD(reader->cached[resolution][clock]) != key)
        FASTCLOCK_STORE(reader->cached[resolution][clock], key);
}

/* For a fine clock, load `cached` before reading the kernel's time: a key that was recorded
 * afterwards says nothing about that earlier time. */
static inline bool fallback_is_cached(const struct fastclock_window *window, uint64_t cached,
                                      enum resolution resolution, int64_t kernel_ns)
{
    return fallback_key(state_sum(window, resolution), resolution, kernel_ns) == cached;
}

#endif
