/* The inline read. Programs call what <fastclock.h> declares, not what is here. */
#ifndef FASTCLOCK_READ_H
#define FASTCLOCK_READ_H

#include <stdbool.h>

#include "counter.h"
#include "layout.h"

#ifdef __cplusplus
extern "C" {
#endif

/* All that the inline read touches. The library maps the segment's first page over `page`, so the
 * slots have an address that the linker knows. After a program has emptied its caches, their misses
 * then overlap with the gate's, where following a pointer would take one after the other. */
struct fastclock_window {
    union {
        struct fastclock_segment segment; /* zeros while there is none */
        char bytes[FASTCLOCK_PAGE_BYTES];
    } page;
    /* Only the slow path writes it. A read stands only if the gate is the same before and after,
     * since meanwhile another segment may have been mapped. */
    uint64_t gate;
    /* A realtime. For FASTCLOCK_LEASE_NS from then, the process's clocks are taken to be the
     * segment's. After that, the slow path must compare them again. */
    int64_t lease_ns;
    uint64_t reserved[6];
};

#define FASTCLOCK_LEASE_NS (INT64_C(1) << 29)

/* The gate's low half is the length of an epoch in cycles while the ring may be read, or else 0.
 * This bit is set while the coarse line may be. The rest is the library's. */
#define FASTCLOCK_GATE_TICK (UINT64_C(1) << 32)

extern FASTCLOCK_EXPORT struct fastclock_window fastclock_process_window
    __attribute__((aligned(FASTCLOCK_PAGE_BYTES)));

/* The slow path. A clock that it does not have gives FASTCLOCK_UNKNOWN_NS. */
FASTCLOCK_EXPORT int64_t fastclock_missed_ns(enum fastclock_clock clock);
FASTCLOCK_EXPORT int64_t fastclock_missed_realtime_coarse_ns(void);
FASTCLOCK_EXPORT int64_t fastclock_missed_monotonic_coarse_ns(void);

/* Exact while the result is under 2^32 ns, which no epoch comes near. */
FASTCLOCK_HELPER uint64_t fastclock_scale(uint64_t cycles, uint64_t mult)
{
    return cycles * mult >> FASTCLOCK_SHIFT;
}

/* Wraps, so that no content of a segment is undefined behaviour. */
FASTCLOCK_HELPER int64_t fastclock_add(int64_t base_ns, uint64_t elapsed_ns)
{
    return FASTCLOCK_CAST(int64_t, FASTCLOCK_CAST(uint64_t, base_ns) + elapsed_ns);
}

FASTCLOCK_HELPER bool fastclock_lease_covers(const struct fastclock_window *window,
                                             int64_t realtime_ns)
{
    return FASTCLOCK_LIKELY(FASTCLOCK_MINUS(realtime_ns, window->lease_ns) <
                            FASTCLOCK_CAST(uint64_t, FASTCLOCK_LEASE_NS));
}

/* A predicted branch lets the slot load while the counter is still being read. An index computed
 * from the counter would have to wait for it. */
FASTCLOCK_HELPER const struct fastclock_slot *
fastclock_pick_slot(const struct fastclock_slot *ring, uint32_t epoch_cycles, uint64_t counter_low)
{
    const struct fastclock_slot *slot = ring;

    if (FASTCLOCK_CAST(uint32_t, counter_low) & epoch_cycles) {
        slot++;
        __asm__ __volatile__("" : "+r"(slot)); /* keeps the branch a branch */
    }
    return slot;
}

/* Gives `clock` at `counter`, and monotonic too if asked. False unless the slot is whole and
 * covers that counter value, which also proves that the product cannot overflow.
 *
 * With `low`, the time is worked out from the counter's low half, which is ready sooner. That helps
 * an ordered read, since the next one waits for this one's result. */
FASTCLOCK_HELPER bool fastclock_slot_read(const struct fastclock_slot *slot, uint64_t counter,
                                          const uint64_t *low, enum fastclock_clock clock,
                                          int64_t *ns, int64_t *monotonic_ns)
{
    const uint64_t sequence = FASTCLOCK_LOAD(slot->sequence);
    uint64_t cycles;
    if (FASTCLOCK_UNLIKELY(counter >= sequence))
        return false;
    const uint64_t begin = FASTCLOCK_LOAD(slot->cycle_last);
    if (FASTCLOCK_UNLIKELY(__builtin_sub_overflow(counter, begin, &cycles)))
        return false;
    if (low)
        cycles = FASTCLOCK_CAST(uint32_t, *low - begin);
    const uint64_t elapsed_ns = fastclock_scale(cycles, FASTCLOCK_LOAD(slot->mult));
    *ns = fastclock_add(FASTCLOCK_LOAD(slot->base_ns[clock]), elapsed_ns);
    if (monotonic_ns)
        *monotonic_ns =
            fastclock_add(FASTCLOCK_LOAD(slot->base_ns[FASTCLOCK_MONOTONIC]), elapsed_ns);
    /* Pairs with the publisher's store of 0, which comes before any field's. */
    return FASTCLOCK_LIKELY(FASTCLOCK_STILL(slot->sequence, sequence));
}

#ifdef __cplusplus
#define FASTCLOCK_NULL nullptr
#else
#define FASTCLOCK_NULL NULL
#endif

FASTCLOCK_HELPER bool fastclock_window_read(const struct fastclock_window *window,
                                            enum fastclock_clock clock, bool ordered, int64_t *ns,
                                            int64_t *monotonic_ns)
{
    const struct fastclock_slot *ring = window->page.segment.ring;
    uint64_t low;

    /* Before the branch on the gate, which a cold CPU may predict wrongly. One of the two is the
     * next epoch's slot, which the daemon has just written. */
    __builtin_prefetch(ring);
    __builtin_prefetch(ring + 1);
    const uint64_t gate = FASTCLOCK_LOAD(window->gate);
    const uint32_t epoch_cycles = FASTCLOCK_CAST(uint32_t, gate);
    if (!FASTCLOCK_HAS_COUNTER || FASTCLOCK_UNLIKELY(epoch_cycles == 0))
        return false;
    const uint64_t counter =
        ordered ? fastclock_arch_ordered_counter(&low) : fastclock_arch_counter(&low);
    const struct fastclock_slot *slot = fastclock_pick_slot(ring, epoch_cycles, low);
    /* The lease is checked on the slot's base, which does not have to wait for the counter. */
    return fastclock_slot_read(slot, counter, ordered ? &low : FASTCLOCK_NULL, clock, ns,
                               monotonic_ns) &&
           fastclock_lease_covers(window, FASTCLOCK_LOAD(slot->base_ns[FASTCLOCK_REALTIME])) &&
           FASTCLOCK_LIKELY(FASTCLOCK_STILL(window->gate, gate));
}

FASTCLOCK_HELPER int64_t fastclock_read(enum fastclock_clock clock, bool ordered)
{
    int64_t ns;

    if (FASTCLOCK_LIKELY(
            fastclock_window_read(&fastclock_process_window, clock, ordered, &ns, FASTCLOCK_NULL)))
        return ns;
    return fastclock_missed_ns(clock);
}

FASTCLOCK_HELPER bool fastclock_window_read_coarse(const struct fastclock_window *window,
                                                   enum fastclock_clock clock, int64_t *ns)
{
    const struct fastclock_coarse_line *line = &window->page.segment.coarse;
    const uint64_t gate = FASTCLOCK_LOAD(window->gate);

    /* The owner before the time: pairs with the daemon's claim, which follows its first time. */
    if (!FASTCLOCK_HAS_COUNTER || !(gate & FASTCLOCK_GATE_TICK) ||
        FASTCLOCK_UNLIKELY(!(FASTCLOCK_LOAD(line->owner) & FASTCLOCK_OWNER_ALIVE)))
        return false;
    *ns = FASTCLOCK_LOAD(line->time_ns[clock]);
    return fastclock_lease_covers(window,
                                  clock == FASTCLOCK_REALTIME
                                      ? *ns
                                      : FASTCLOCK_LOAD(line->time_ns[FASTCLOCK_REALTIME])) &&
           FASTCLOCK_LIKELY(FASTCLOCK_STILL(window->gate, gate));
}

FASTCLOCK_HELPER int64_t fastclock_read_coarse(enum fastclock_clock clock)
{
    int64_t ns;

    if (fastclock_window_read_coarse(&fastclock_process_window, clock, &ns))
        return ns;
    return clock == FASTCLOCK_REALTIME ? fastclock_missed_realtime_coarse_ns()
                                       : fastclock_missed_monotonic_coarse_ns();
}

/* How well the host knows UTC. */
enum fastclock_sync {
    FASTCLOCK_SYNC_UNKNOWN,      /* the interval is unbounded */
    FASTCLOCK_SYNC_SYNCHRONIZED, /* the time daemon is hearing from its sources */
    FASTCLOCK_SYNC_FREE_RUNNING  /* it is not; the interval still holds, and keeps widening */
};

/* Nanoseconds since 1970, both ends included. */
struct fastclock_interval {
    int64_t earliest_ns;
    int64_t latest_ns;
};

FASTCLOCK_EXPORT enum fastclock_sync
fastclock_missed_true_time(struct fastclock_interval *interval);

/* Gives FASTCLOCK_SYNC_UNKNOWN for any miss. The caller must then ask the slow path, which may well
 * know the interval. */
FASTCLOCK_HELPER enum fastclock_sync
fastclock_window_true_time(const struct fastclock_window *window,
                           struct fastclock_interval *interval)
{
    const struct fastclock_truth *truth = &window->page.segment.truth;
    const uint64_t gate = FASTCLOCK_LOAD(window->gate);
    uint64_t low;

    if (!FASTCLOCK_HAS_COUNTER || FASTCLOCK_UNLIKELY(FASTCLOCK_CAST(uint32_t, gate) == 0))
        return FASTCLOCK_SYNC_UNKNOWN;
    const uint64_t counter = fastclock_arch_ordered_counter(&low);
    const uint64_t sequence = FASTCLOCK_LOAD(truth->sequence);
    const struct fastclock_bound *bound = &truth->bounds[sequence % 2];
    const uint64_t cycles = counter - FASTCLOCK_LOAD(bound->cycle_begin);
    if (FASTCLOCK_UNLIKELY(cycles >= FASTCLOCK_LOAD(bound->cycles)))
        return FASTCLOCK_SYNC_UNKNOWN;
    interval->earliest_ns =
        fastclock_add(FASTCLOCK_LOAD(bound->cycle_earliest_ns),
                      fastclock_scale(cycles, FASTCLOCK_LOAD(bound->earliest_mult)));
    interval->latest_ns =
        fastclock_add(FASTCLOCK_LOAD(bound->cycle_latest_ns),
                      fastclock_scale(cycles, FASTCLOCK_LOAD(bound->latest_mult)));
    const uint32_t state = FASTCLOCK_LOAD(bound->state);
    if (FASTCLOCK_UNLIKELY(!FASTCLOCK_STILL(truth->sequence, sequence)) ||
        !fastclock_lease_covers(
            window, FASTCLOCK_LOAD(window->page.segment.ring[0].base_ns[FASTCLOCK_REALTIME])) ||
        FASTCLOCK_UNLIKELY(!FASTCLOCK_STILL(window->gate, gate)))
        return FASTCLOCK_SYNC_UNKNOWN;
    return FASTCLOCK_CAST(enum fastclock_sync, state);
}

#ifdef __cplusplus
}
#endif

#endif
