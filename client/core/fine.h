/* A read of a fine clock that the inline read has missed. */
#ifndef FASTCLOCK_CORE_FINE_H
#define FASTCLOCK_CORE_FINE_H

#include "cached.h"
#include "common/offsets.h"
#include "standing.h"

struct reading {
    uint64_t gate; /* under which the rest was read */
    struct hold hold;
    uint64_t steady_mult;
    int64_t ns;
    bool fast;       /* a slot gave it, and the inline read may have the next */
    bool is_kernels; /* nothing had to be done to the kernel's time */
};

/* Looks for a segment if that is due, tells the real time, and opens or closes the gate. */
void fastclock_full_read(struct reader *reader, enum fastclock_clock clock,
                         struct reading *reading);

/* The time from a full read, or the test's. */
int64_t fastclock_checked_ns(struct reader *reader, enum fastclock_clock clock);

/* The slow path. Inline, and given the window, because with no daemon every read comes this way. */
static inline int64_t reader_ns(struct reader *reader, const struct fastclock_window *window,
                                enum fastclock_clock clock)
{
    const uint64_t cached = FASTCLOCK_LOAD(reader->cached[FINE][clock]);
    const int64_t kernel_ns = system_clock_ns(kernel_clock_id(clock));

    if (FASTCLOCK_LIKELY(verdict_holds(window, cached, FINE, kernel_ns)))
        return kernel_ns;
    return fastclock_checked_ns(reader, clock);
}

#endif
