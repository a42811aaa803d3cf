/* Where UTC is along CLOCK_MONOTONIC_RAW: arithmetic on measurements and rates.
 *
 * Nobody slews or steps the raw clock. So what is known of UTC at one raw time stays true whatever
 * is later done to the kernel's other clocks, and only widens with the oscillator's drift. */
#ifndef FASTCLOCK_DAEMON_UTC_ANCHOR_H
#define FASTCLOCK_DAEMON_UTC_ANCHOR_H

#include "measurement.h"

/* At raw_ns, UTC was within error_ns of utc_ns. */
struct fix {
    int64_t raw_ns;
    int64_t utc_ns;
    int64_t error_ns;
};

/* A fix, and UTC's rate from there: 1 + `rate` times raw's, give or take `rate_error` and the
 * drift. `drift` below is the most that the oscillator's rate can be from its recent mean, as a
 * fraction. */
struct anchor {
    struct fix fix;
    double rate, rate_error;
    int64_t rate_expiry_ns;
    struct fix baseline, next_baseline; /* the rate is measured from the first of these */
};

/* An anchor of zeros says nothing of UTC. */
static inline bool anchor_exists(const struct anchor *anchor)
{
    return anchor->fix.error_ns != 0;
}

/* How far apart two intervals of one raw time are; 0 if they meet. */
int64_t fix_gap_ns(const struct fix *a, const struct fix *b);

/* From one measurement, with no rate known yet. */
struct anchor anchor_start(const struct measurement *measurement, double drift);

/* Keeps what both allow, and returns 0. If they cannot both be true, it changes nothing and returns
 * the gap between them. */
int64_t anchor_narrow(struct anchor *anchor, const struct measurement *measurement, double drift);

/* For a time not before the anchor's own. */
struct fix anchor_at(const struct anchor *anchor, int64_t raw_ns, double drift);

#endif
