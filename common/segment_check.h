/* Whether a file is a segment, as the daemon, the library and the tool must all judge it. */
#ifndef FASTCLOCK_COMMON_SEGMENT_CHECK_H
#define FASTCLOCK_COMMON_SEGMENT_CHECK_H

#include "ns.h"

#define HISTORY_MAX_CAPACITY (UINT32_C(1) << 20)

static inline size_t segment_bytes(uint32_t history_capacity)
{
    return sizeof(struct fastclock_segment) + history_capacity * sizeof(struct fastclock_record);
}

/* Whether a file of `size` bytes with these fields is a segment that we can read.
 * FASTCLOCK_REASON_FAST if so. */
static inline enum fastclock_reason segment_check_fields(uint64_t magic, uint32_t major,
                                                         uint32_t capacity, uint64_t size)
{
    if (size < offsetof(struct fastclock_segment, boot_id))
        return FASTCLOCK_REASON_SEGMENT_SHORT;
    if (magic != FASTCLOCK_MAGIC || major == 0)
        return FASTCLOCK_REASON_SEGMENT_FOREIGN;
    if (major > FASTCLOCK_LAYOUT_MAJOR)
        return FASTCLOCK_REASON_SEGMENT_NEWER;
    if (size < sizeof(struct fastclock_segment))
        return FASTCLOCK_REASON_SEGMENT_SHORT;
    if (capacity == 0 || capacity > HISTORY_MAX_CAPACITY || (capacity & (capacity - 1)))
        return FASTCLOCK_REASON_SEGMENT_FOREIGN;
    return size < segment_bytes(capacity) ? FASTCLOCK_REASON_SEGMENT_SHORT : FASTCLOCK_REASON_FAST;
}

/* The same for a file that begins with `segment`. Reads nothing if the file is empty. */
static inline enum fastclock_reason segment_check(const struct fastclock_segment *segment,
                                                  uint64_t size)
{
    return size == 0
               ? FASTCLOCK_REASON_SEGMENT_SHORT
               : segment_check_fields(segment->magic, segment->major,
                                      FASTCLOCK_LOAD(segment->timeline.history_capacity), size);
}

#endif
