/* Comparing this process's own clocks with those that a segment describes. */
#ifndef FASTCLOCK_CLIENT_CORE_AGREEMENT_H
#define FASTCLOCK_CLIENT_CORE_AGREEMENT_H

#include "reader.h"

/* Room for the error in an offset that is sampled, not exact. */
#define OFFSET_SLACK_NS (2 * NS_PER_US)

/* Half of the boot's identifier is plenty to tell two boots apart, and is one load. */
static inline uint64_t boot_of(const struct fastclock_segment *segment)
{
    typedef const uint64_t __attribute__((may_alias)) word;

    return FASTCLOCK_LOAD(*(word *)segment->boot_id);
}

/* After a restore from a checkpoint, the window can show another boot's file with no mapping call
 * of ours. */
static inline bool shows_joined_boot(const struct reader *reader)
{
    return boot_of(segment_of(reader)) == FASTCLOCK_LOAD(reader->joined_boot);
}

/* Whether the header was zeroed or overwritten in place, and so is no other boot's. */
static inline bool is_overwritten(const struct fastclock_segment *segment)
{
    return FASTCLOCK_LOAD(segment->magic) != FASTCLOCK_MAGIC || boot_of(segment) == 0;
}

/* The first clock whose offset in the segment is not this process's, or FASTCLOCK_CLOCKS. */
enum fastclock_clock fastclock_disagreeing_clock(const struct fastclock_segment *segment);

/* Whether a library such as libfaketime is changing what the kernel says. */
bool fastclock_clocks_are_faked(void);

/* Whether this process's clocks are the kernel's own, with the segment's offsets. */
bool fastclock_clocks_agree(const struct fastclock_segment *segment);

#endif
