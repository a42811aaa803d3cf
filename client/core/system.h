/* All that the reader needs of the machine. The simulation links its own. */
#ifndef FASTCLOCK_SYSTEM_H
#define FASTCLOCK_SYSTEM_H

#include "common/ns.h"

/* One mapping of a segment. Once other threads can see it, it is never freed. */
struct mapping {
    const struct fastclock_segment *segment;
    size_t bytes;
    uint64_t device;
    uint64_t inode;
    /* NOT_JOINED, JOINING, or a monotonic time that nothing this process told before exceeds. */
    int64_t joined_at_ns;
};

#define NOT_JOINED 0
#define JOINING (-1)

/* libc's clock_gettime; in the preload library, the next one in the search order. */
int fastclock_system_gettime(clockid_t clock_id, struct timespec *time);

static inline int64_t system_clock_ns(clockid_t clock_id)
{
    struct timespec time = {0, 0};

    fastclock_system_gettime(clock_id, &time);
    return timespec_ns(time);
}

/* An ordered read. */
uint64_t fastclock_system_counter(void);

/* Maps the segment, unless `current` already maps all of that file. Leaves *fresh null if it made
 * no mapping. Returns FASTCLOCK_REASON_FAST if the file is good. */
enum fastclock_reason fastclock_system_map(const struct mapping *current, struct mapping **fresh);
void fastclock_system_unmap(struct mapping *mapping);

#endif
