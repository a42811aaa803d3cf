/* What a slot and its record in the history mean, and when they cannot be believed. */
#ifndef FASTCLOCK_COMMON_SLOT_H
#define FASTCLOCK_COMMON_SLOT_H

#include "ns.h"

#define MULT_ONE ((double)(UINT64_C(1) << FASTCLOCK_SHIFT))

/* Three of the longest epochs fit well within this, so a time further ahead is damage. */
#define FURTHEST_AHEAD_NS NS_PER_S

/* The furthest that a tick is ever ahead of the kernel's clock. publisher.c says why. */
#define TICK_LEAD_NS (50 * NS_PER_US)

/* The counter values at which a slot's epoch begins and ends. The fields' names are ABI. */
static inline uint64_t slot_begin(const struct fastclock_slot *slot)
{
    return slot->cycle_last;
}

static inline uint64_t slot_end(const struct fastclock_slot *slot)
{
    return slot->sequence;
}

static inline uint64_t slot_cycles(const struct fastclock_slot *slot)
{
    return slot_end(slot) - slot_begin(slot);
}

/* For a counter value from the slot's first to its end. */
static inline int64_t slot_monotonic_ns(const struct fastclock_slot *slot, uint64_t counter)
{
    return fastclock_add(slot->base_ns[FASTCLOCK_MONOTONIC],
                         fastclock_scale(counter - slot_begin(slot), slot->mult));
}

static inline int64_t slot_end_ns(const struct fastclock_slot *slot)
{
    return slot_monotonic_ns(slot, slot_end(slot));
}

static inline int64_t slot_length_ns(const struct fastclock_slot *slot)
{
    return (int64_t)fastclock_scale(slot_cycles(slot), slot->mult);
}

static inline int64_t slot_offset_ns(const struct fastclock_slot *slot, enum fastclock_clock clock)
{
    return ns_minus(slot->base_ns[clock], slot->base_ns[FASTCLOCK_MONOTONIC]);
}

/* False if the slot is empty, is being written, or holds what no daemon writes. */
static inline bool slot_copy(const struct fastclock_slot *shared, struct fastclock_slot *copy)
{
    uint64_t product;

    copy->sequence = FASTCLOCK_LOAD(shared->sequence);
    copy->cycle_last = FASTCLOCK_LOAD(shared->cycle_last);
    copy->mult = FASTCLOCK_LOAD(shared->mult);
    for (int clock = 0; clock < FASTCLOCK_CLOCKS; clock++)
        copy->base_ns[clock] = FASTCLOCK_LOAD(shared->base_ns[clock]);
    copy->error_ns = FASTCLOCK_LOAD(shared->error_ns);
    copy->shift = FASTCLOCK_LOAD(shared->shift);
    return FASTCLOCK_LOAD(shared->sequence) == copy->sequence &&
           copy->sequence > copy->cycle_last && slot_cycles(copy) <= UINT32_MAX &&
           !__builtin_mul_overflow(slot_cycles(copy), copy->mult, &product) &&
           (uint64_t)copy->base_ns[FASTCLOCK_MONOTONIC] < UINT64_C(1) << 62;
}

/* Whether a slot that has not ended belongs to a counter that has since been set back. Read
 * `counter` after both the slot and `kernel_ns`: then a pause between any two
 * reads cannot make a good slot look stale. */
static inline bool slot_is_stale(const struct fastclock_slot *slot, uint64_t counter,
                                 int64_t kernel_ns)
{
    int64_t line_ns;

    if (counter >= slot_begin(slot)) {
        line_ns = slot_monotonic_ns(slot, counter);
    } else {
        const uint64_t cycles_ahead = slot_begin(slot) - counter;
        if (cycles_ahead > 2 * slot_cycles(slot))
            return true;
        line_ns =
            slot->base_ns[FASTCLOCK_MONOTONIC] - (int64_t)fastclock_scale(cycles_ahead, slot->mult);
    }
    /* The kernel's fastest change of rate leaves a line under half an epoch behind. */
    return ns_minus(kernel_ns, line_ns) > slot_length_ns(slot);
}

/* A record must give monotonic time as well as realtime. It has only 32 spare bits, so they name an
 * entry in the table of realtime's past offsets. The rest of them are a hash of the result. That
 * exposes an entry which has since been reused. A tag is never 0. */
static inline uint32_t monotonic_tag(int64_t monotonic_ns, uint32_t entry)
{
    const uint32_t hash = (uint32_t)((uint64_t)monotonic_ns * UINT64_C(0x9e3779b97f4a7c15) >> 32);

    return (hash & ~(uint32_t)(FASTCLOCK_PAST_OFFSETS - 1)) | UINT32_C(1) << 31 | entry;
}

static inline bool tagged_monotonic_ns(const struct fastclock_past_offsets *past, uint32_t tag,
                                       int64_t realtime_ns, int64_t *monotonic_ns)
{
    const uint32_t entry = tag % FASTCLOCK_PAST_OFFSETS;

    *monotonic_ns = ns_minus(realtime_ns, FASTCLOCK_LOAD(past->offset_ns[entry]));
    return monotonic_tag(*monotonic_ns, entry) == tag;
}

#endif
