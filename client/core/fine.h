/* A read of a fine clock that the inline read has missed. */
#ifndef FASTCLOCK_CLIENT_CORE_FINE_H
#define FASTCLOCK_CLIENT_CORE_FINE_H

#include "common/offsets.h"
#include "fallback_cache.h"
#include "state.h"

struct reading {
    uint64_t gate; /* as it was while the rest was read */
    struct clamp clamp;
    uint64_t steady_mult;
    int64_t ns;
    bool fast;       /* a slot gave it, and the inline read may have the next */
    bool is_kernels; /* nothing had to be done to the kernel's time */
};

/* Attaches if that is due, reads the real time, never a test's, and opens or closes the gate. */
void fastclock_full_read(struct reader *reader, enum fastclock_clock clock,
                         struct reading *reading);

/* The time from a renewal of the lease, or from a full read, or the test's. */
int64_t fastclock_full_read_ns(struct reader *reader, enum fastclock_clock clock);

/* The slow path. Inline, and given the window, because with no daemon every read comes this way. */
static inline int64_t reader_ns(struct reader *reader, const struct fastclock_window *window,
                                enum fastclock_clock clock)
{
    if (FASTCLOCK_UNLIKELY(FASTCLOCK_LOAD(window->gate) & GATE_RING))
        return fastclock_full_read_ns(reader, clock);

    const uint64_t cached = FASTCLOCK_LOAD(reader->cached[FINE][clock]);
    const int64_t kernel_ns = system_clock_ns(kernel_clock_id(clock));

    if (FASTCLOCK_LIKELY(fallback_is_cached(window, cached, FINE, kernel_ns)))
        return kernel_ns;
    return fastclock_full_read_ns(reader, clock);
}

#endif
