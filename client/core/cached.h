/* Cached verdict: the kernel's time needs no holding until something changes.
 *
 * With no daemon, every read takes the slow path, and a full read there costs several calls to the
 * kernel. So a full read that ends with the kernel's own time records a key: the sum of everything
 * that could alter that verdict. A later read that comes to the same sum returns the kernel's time
 * at once. A key is one word, so that no thread can see half of one. */
#ifndef FASTCLOCK_CORE_CACHED_H
#define FASTCLOCK_CORE_CACHED_H

#include "reader.h"

/* A fine verdict lasts for at most 2^27 ns, or 134 ms, so that the process goes on looking for a
 * daemon. A coarse one lasts until the kernel's next tick. */
#define FINE_VERDICT_SHIFT 27

/* The standing, and those words of the segment that change with each slot or tick. */
static inline uint64_t state_sum(const struct fastclock_window *window, enum grain grain)
{
    const struct fastclock_segment *segment = &window->page.segment;
    const uint64_t gate = FASTCLOCK_LOAD(window->gate);

    if (grain == COARSE)
        return gate + (uint64_t)FASTCLOCK_LOAD(segment->coarse.time_ns[FASTCLOCK_MONOTONIC]);
    /* The 1 keeps a key from equalling an empty cache in the first moments of uptime. */
    return gate + 1 + FASTCLOCK_LOAD(segment->ring[0].sequence) +
           FASTCLOCK_LOAD(segment->ring[1].sequence) +
           (uint64_t)FASTCLOCK_LOAD(segment->timeline.floor_ns);
}

static inline uint64_t verdict_key(uint64_t sum, enum grain grain, int64_t kernel_ns)
{
    return sum + ((uint64_t)kernel_ns >> (grain == FINE ? FINE_VERDICT_SHIFT : 0));
}

/* `sum` must be from before the full read looked at anything: if the state has changed since, the
 * key then never matches. Stores only on a change, since other threads are reading this line. */
static inline void cache_verdict(struct reader *reader, uint64_t sum, enum grain grain,
                                 enum fastclock_clock clock, int64_t kernel_ns)
{
    const uint64_t key = verdict_key(sum, grain, kernel_ns);

    if (FASTCLOCK_LOAD(reader->cached[grain][clock]) != key)
        FASTCLOCK_STORE(reader->cached[grain][clock], key);
}

/* For a fine clock, load `cached` before reading the kernel's time: a verdict that was reached
 * afterwards does not cover it. */
static inline bool verdict_holds(const struct fastclock_window *window, uint64_t cached,
                                 enum grain grain, int64_t kernel_ns)
{
    return verdict_key(state_sum(window, grain), grain, kernel_ns) == cached;
}

#endif
