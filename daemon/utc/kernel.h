/* Measurements from any other time daemon: the bound that it leaves in the kernel's `maxerror`.
 *
 * That field has no date, so it is taken only when it is seen to be written. And it is the time
 * daemon's own statement, whose meaning differs between daemons, so SourceError= is added to it. */
#ifndef FASTCLOCK_DAEMON_UTC_KERNEL_H
#define FASTCLOCK_DAEMON_UTC_KERNEL_H

#include "measurement.h"
#include "ntpd_corrections.h"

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

/* Without `trusts_old_bound`, a bound that is there at the first look is not taken. */
void kernel_report(struct kernel_source *kernel, bool trusts_old_bound,
                   struct source_report *report);

#endif
