/* Measurements from any other time daemon: the bound that it leaves in the kernel's `maxerror`.
 *
 * That field has no date, so it is taken only when it is seen to be written. And it is the time
 * daemon's own statement, whose meaning differs between daemons, so SourceError= is added to it. */
#ifndef FASTCLOCK_DAEMON_UTC_KERNEL_H
#define FASTCLOCK_DAEMON_UTC_KERNEL_H

#include "common/ns.h"
#include "daemon/utc/measurement.h"

#define NTPD_SAMPLES 8

/* What one update told the kernel to do. */
struct correction {
    int64_t raw_ns;
    int64_t slew_ns;    /* without its sign */
    double rate_change; /* likewise, as a fraction */
};

/* What ntpd has done to the clock since it took the sample behind its bound. Starts as zeros.
 *
 * ntpd and ntpsec go by the best of their last eight samples, and state that sample's bound as
 * if it were new. Meanwhile the kernel has been carrying out their earlier corrections, which
 * after a disturbance can be many times that bound. Each update needs a new sample, so the last
 * eight updates cover all the time in which it can have been taken. */
struct ntpd_corrections {
    struct correction recent[NTPD_SAMPLES];
    uint64_t count;
};

struct kernel_look {
    struct clock_reading before, after;
    struct time_daemon_state state; /* read between those two */
};

/* Starts as zeros. */
struct kernel_source {
    bool has_looked;
    struct kernel_look last;
    struct kernel_look last_change; /* the first look that found the present figures */
    int64_t updated_at_ns;          /* raw; 0 before the first update */
    int64_t longest_gap_ns;         /* between two updates */
    struct ntpd_corrections corrections;
};

/* Takes in a new update's correction, and returns the most that the ones before it can have moved
 * the clock. `jitter_ns` is ntpd's estimated error, which stands in for any that were not seen.
 * It is not static so that a test can check its arithmetic. */
int64_t ntpd_corrections_add(struct ntpd_corrections *corrections, struct correction correction,
                             int64_t jitter_ns);

/* Without `trusts_old_bound`, a bound that is there at the first look is not taken. */
void kernel_report(struct kernel_source *kernel, bool trusts_old_bound,
                   struct source_report *report);

#endif
