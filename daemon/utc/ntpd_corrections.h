/* What ntpd has done to the clock since it took the sample behind its bound.
 *
 * ntpd and ntpsec go by the best of their last eight samples, and state that sample's bound as if
 * it were new. Meanwhile the kernel has been carrying out their earlier corrections, which after a
 * disturbance can be many times that bound. Each update needs a new sample, so the last eight
 * updates cover all the time in which it can have been taken. */
#ifndef FASTCLOCK_DAEMON_UTC_NTPD_CORRECTIONS_H
#define FASTCLOCK_DAEMON_UTC_NTPD_CORRECTIONS_H

#include "common/ns.h"

#define NTPD_SAMPLES 8

/* What one update told the kernel to do. */
struct correction {
    int64_t raw_ns;
    int64_t slew_ns;    /* without its sign */
    double rate_change; /* likewise, as a fraction */
};

/* Starts as zeros. */
struct ntpd_corrections {
    struct correction recent[NTPD_SAMPLES];
    uint64_t count;
};

/* Takes in a new update's correction, and returns the most that the ones before it can have moved
 * the clock. `jitter_ns` is ntpd's estimated error, which stands in for any that were not seen. */
int64_t ntpd_corrections_add(struct ntpd_corrections *corrections, struct correction correction,
                             int64_t jitter_ns);

#endif
