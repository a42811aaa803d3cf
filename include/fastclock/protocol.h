/* Rules of the segment that the daemon and the library must apply alike. Not installed. */
#ifndef FASTCLOCK_PROTOCOL_H
#define FASTCLOCK_PROTOCOL_H

#include <string.h>

#include "fastclock.h"

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)
#define MULT_ONE ((double)(UINT64_C(1) << FASTCLOCK_SHIFT))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Three of the longest epochs fit well within this, so a time further ahead is damage. */
#define FURTHEST_AHEAD_NS NS_PER_S
#define HISTORY_MAX_CAPACITY (UINT32_C(1) << 20)

static inline int64_t later_of(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

static inline int64_t earlier_of(int64_t a_ns, int64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}

/* These two wrap, as fastclock_add does. */
static inline int64_t ns_plus(int64_t a_ns, int64_t b_ns)
{
    return fastclock_add(a_ns, (uint64_t)b_ns);
}

static inline int64_t ns_minus(int64_t a_ns, int64_t b_ns)
{
    return fastclock_add(a_ns, -(uint64_t)b_ns);
}

static inline int64_t timespec_ns(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec);
}

static inline struct timespec ns_timespec(int64_t ns)
{
    return (struct timespec){.tv_sec = (time_t)(ns / NS_PER_S), .tv_nsec = (long)(ns % NS_PER_S)};
}

static inline clockid_t kernel_clock_id(enum fastclock_clock clock)
{
    static const clockid_t ids[FASTCLOCK_CLOCKS] = {CLOCK_MONOTONIC, CLOCK_REALTIME, CLOCK_BOOTTIME,
                                                    CLOCK_TAI};
    return ids[clock];
}

/* Realtime minus monotonic, to the nanosecond: within one tick the coarse clocks stand still.
 * False if a tick came between the reads every time, as it does under a faked clock. */
static inline bool exact_realtime_offset(int64_t (*read_ns)(clockid_t), int64_t *offset_ns)
{
    for (int attempt = 0; attempt < 4; attempt++) {
        const int64_t monotonic_ns = read_ns(CLOCK_MONOTONIC_COARSE);
        *offset_ns = ns_minus(read_ns(CLOCK_REALTIME_COARSE), monotonic_ns);
        if (read_ns(CLOCK_MONOTONIC_COARSE) == monotonic_ns)
            return true;
    }
    return false;
}

static inline size_t segment_bytes(uint32_t history_capacity)
{
    return sizeof(struct fastclock_segment) + history_capacity * sizeof(struct fastclock_record);
}

/* Whether a file of `size` bytes that begins with `segment` is one that we can read.
 * FASTCLOCK_REASON_FAST if so. Reads nothing past `size`. */
static inline enum fastclock_reason segment_check(const struct fastclock_segment *segment,
                                                  uint64_t size)
{
    if (size < offsetof(struct fastclock_segment, boot_id))
        return FASTCLOCK_REASON_SEGMENT_SHORT;
    if (segment->magic != FASTCLOCK_MAGIC || segment->major == 0)
        return FASTCLOCK_REASON_SEGMENT_FOREIGN;
    if (segment->major > FASTCLOCK_LAYOUT_MAJOR)
        return FASTCLOCK_REASON_SEGMENT_NEWER;
    if (size < sizeof *segment)
        return FASTCLOCK_REASON_SEGMENT_SHORT;

    const uint32_t capacity = FASTCLOCK_LOAD(segment->timeline.history_capacity);
    if (capacity == 0 || capacity > HISTORY_MAX_CAPACITY || (capacity & (capacity - 1)))
        return FASTCLOCK_REASON_SEGMENT_FOREIGN;
    return size < segment_bytes(capacity) ? FASTCLOCK_REASON_SEGMENT_SHORT : FASTCLOCK_REASON_FAST;
}

static inline uint64_t slot_cycles(const struct fastclock_slot *slot)
{
    return slot->sequence - slot->cycle_last;
}

/* For a counter value from the slot's first to its end. */
static inline int64_t slot_monotonic_ns(const struct fastclock_slot *slot, uint64_t counter)
{
    return fastclock_add(slot->base_ns[FASTCLOCK_MONOTONIC],
                         fastclock_scale(counter - slot->cycle_last, slot->mult));
}

static inline int64_t slot_end_ns(const struct fastclock_slot *slot)
{
    return slot_monotonic_ns(slot, slot->sequence);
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

    if (counter >= slot->cycle_last) {
        line_ns = slot_monotonic_ns(slot, counter);
    } else {
        const uint64_t cycles_ahead = slot->cycle_last - counter;
        if (cycles_ahead > 2 * slot_cycles(slot))
            return true;
        line_ns =
            slot->base_ns[FASTCLOCK_MONOTONIC] - (int64_t)fastclock_scale(cycles_ahead, slot->mult);
    }
    /* The kernel's fastest change of rate leaves a line under half an epoch behind. */
    return ns_minus(kernel_ns, line_ns) > slot_length_ns(slot);
}

#endif
