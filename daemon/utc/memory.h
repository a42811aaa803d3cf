/* What a daemon leaves in the segment for its successor, so that a restart loses neither the anchor
 * nor the last disturbance. */
#ifndef FASTCLOCK_DAEMON_UTC_MEMORY_H
#define FASTCLOCK_DAEMON_UTC_MEMORY_H

#include "estimator.h"

struct utc_memory {
    struct estimator estimator;
    struct witnesses witnesses;
    int64_t saved_at_ns; /* raw */
};

enum recall {
    NOTHING_SAVED,
    UNREADABLE, /* its writer died in the middle, or was of a release that saves something else */
    RECALLED
};

void utc_save(struct fastclock_segment *segment, const struct utc_memory *memory);
enum recall utc_recall(const struct fastclock_segment *segment, struct utc_memory *memory);

#endif
