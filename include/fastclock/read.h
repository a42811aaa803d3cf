/* The inline read. Programs call what <fastclock.h> declares, not what is here. */
#ifndef FASTCLOCK_READ_H
#define FASTCLOCK_READ_H

#include <stdbool.h>

#include "counter.h"
#include "layout.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A process's private way into the segment. Only the slow path writes it. */
struct fastclock_view {
    const struct fastclock_slot *ring;          /* null while reads must take the slow path */
    uint64_t epoch_cycles;                      /* only picks a slot: a stale value costs a miss */
    const struct fastclock_coarse_line *coarse; /* null as above */
    uint64_t reserved[5];
} __attribute__((aligned(64)));

extern FASTCLOCK_EXPORT struct fastclock_view fastclock_process_view;
FASTCLOCK_EXPORT int64_t fastclock_slow_ns(enum fastclock_clock clock);
FASTCLOCK_EXPORT int64_t fastclock_slow_coarse_ns(enum fastclock_clock clock);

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

/* A predicted branch lets the slot load while the counter is still being read. An index computed
 * from the counter would have to wait for it. */
FASTCLOCK_HELPER const struct fastclock_slot *
fastclock_pick_slot(const struct fastclock_slot *ring, uint64_t epoch_cycles, uint64_t counter_low)
{
    const struct fastclock_slot *slot = ring;

    /* One of these is the next epoch's slot, which the daemon has just written. */
    __builtin_prefetch(ring);
    __builtin_prefetch(ring + 1);
    if (counter_low & epoch_cycles) {
        slot++;
        __asm__ __volatile__("" : "+r"(slot)); /* keeps the branch a branch */
    }
    return slot;
}

/* Gives `clock` at `counter`, and monotonic too if asked. False unless the slot is whole and
 * covers that counter value, which also proves that the product cannot overflow. */
FASTCLOCK_HELPER bool fastclock_slot_read(const struct fastclock_slot *slot, uint64_t counter,
                                          enum fastclock_clock clock, int64_t *ns,
                                          int64_t *monotonic_ns)
{
    const uint64_t sequence = FASTCLOCK_LOAD(slot->sequence);
    uint64_t cycles;
    if (FASTCLOCK_UNLIKELY(counter >= sequence) ||
        FASTCLOCK_UNLIKELY(
            __builtin_sub_overflow(counter, FASTCLOCK_LOAD(slot->cycle_last), &cycles)))
        return false;
    const uint64_t elapsed_ns = fastclock_scale(cycles, FASTCLOCK_LOAD(slot->mult));
    *ns = fastclock_add(FASTCLOCK_LOAD(slot->base_ns[clock]), elapsed_ns);
    if (monotonic_ns)
        *monotonic_ns =
            fastclock_add(FASTCLOCK_LOAD(slot->base_ns[FASTCLOCK_MONOTONIC]), elapsed_ns);
    /* Pairs with the publisher's store of 0, which comes before any field's. */
    return FASTCLOCK_LIKELY(FASTCLOCK_LOAD(slot->sequence) == sequence);
}

#ifdef __cplusplus
#define FASTCLOCK_NO_MONOTONIC nullptr
#else
#define FASTCLOCK_NO_MONOTONIC NULL
#endif

FASTCLOCK_HELPER bool fastclock_try_read(enum fastclock_clock clock, bool ordered, int64_t *ns,
                                         int64_t *monotonic_ns)
{
    const struct fastclock_slot *ring = FASTCLOCK_LOAD(fastclock_process_view.ring);
    uint64_t low;

    if (!FASTCLOCK_HAS_COUNTER || FASTCLOCK_UNLIKELY(!ring))
        return false;
    if (ordered)
        fastclock_arch_order();
    const uint64_t counter = fastclock_arch_counter(&low);
    const uint64_t epoch_cycles = FASTCLOCK_LOAD(fastclock_process_view.epoch_cycles);
    return fastclock_slot_read(fastclock_pick_slot(ring, epoch_cycles, low), counter, clock, ns,
                               monotonic_ns);
}

FASTCLOCK_HELPER int64_t fastclock_read(enum fastclock_clock clock, bool ordered)
{
    int64_t ns;

    if (FASTCLOCK_LIKELY(fastclock_try_read(clock, ordered, &ns, FASTCLOCK_NO_MONOTONIC)))
        return ns;
    return fastclock_slow_ns(clock);
}

FASTCLOCK_HELPER bool fastclock_line_read(const struct fastclock_coarse_line *line,
                                          enum fastclock_clock clock, int64_t *ns)
{
    /* The owner first: pairs with the daemon's claim, which follows its first time. */
    if (FASTCLOCK_UNLIKELY(!line) ||
        FASTCLOCK_UNLIKELY(!(FASTCLOCK_LOAD(line->owner) & FASTCLOCK_OWNER_ALIVE)))
        return false;
    *ns = FASTCLOCK_LOAD(line->time_ns[clock]);
    return true;
}

FASTCLOCK_HELPER int64_t fastclock_read_coarse(enum fastclock_clock clock)
{
    int64_t ns;

    if (FASTCLOCK_HAS_COUNTER &&
        fastclock_line_read(FASTCLOCK_LOAD(fastclock_process_view.coarse), clock, &ns))
        return ns;
    return fastclock_slow_coarse_ns(clock);
}

#ifdef __cplusplus
}
#endif

#endif
