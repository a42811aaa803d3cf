#include "ntpd_corrections.h"

#include <math.h>

/* The jitter is a root mean square of the differences between successive offsets, in which the
 * newest has a weight of 1/8. So that difference is at most the root of 8 times the jitter. */
#define JITTERS_IN_A_DIFFERENCE 3

int64_t ntpd_corrections_add(struct ntpd_corrections *corrections, struct correction correction,
                             int64_t jitter_ns)
{
    const struct correction unseen = {.slew_ns =
                                          correction.slew_ns + JITTERS_IN_A_DIFFERENCE * jitter_ns};
    int64_t moved_ns = 0;

    for (size_t i = 0; i < NTPD_SAMPLES; i++) {
        struct correction *earlier = &corrections->recent[i];
        if (corrections->count == 0)
            *earlier = unseen;
        moved_ns += earlier->slew_ns + (int64_t)ceil(earlier->rate_change *
                                                     (double)(correction.raw_ns - earlier->raw_ns));
    }
    corrections->recent[corrections->count++ % NTPD_SAMPLES] = correction;
    return moved_ns;
}
