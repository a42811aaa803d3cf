/* The daemon's threads, and the little that they share.
 *
 * The main thread (main_loop.c) publishes, and blocks on nothing but its own wait. The housekeeping
 * thread does whatever can block: files, sysfs, the configuration and the comparison of cores. The
 * watchdog checks on the main thread from another CPU. The source thread asks the time daemon, and
 * a fifth writes the log (log.c). */
#ifndef FASTCLOCK_DAEMON_MAILBOX_H
#define FASTCLOCK_DAEMON_MAILBOX_H

#include "daemon/utc/estimator.h"
#include "host/fitness.h"
#include "host/ptp.h"

/* All that the main loop needs from the housekeeping thread. */
struct parameters {
    struct fastclock_segment *segment; /* null while there is none */
    uint8_t boot_id[16];               /* in its header */
    uint32_t first_capacity;           /* likewise, when it was opened */
    uint32_t history_capacity;         /* the file has room for this many records */
    int32_t pid;
    uint64_t pid_namespace;
    uint32_t tick_owner; /* the thread at whose death the kernel frees the coarse line, or 0 */
    int64_t tick_ns;     /* 0 for no tick */
    bool can_tick;       /* not on a kernel whose fine clock is no finer than its coarse one */
    int64_t longest_epoch_ns;
    struct utc_settings utc;
    bool utc_is_off, may_be_paused, trusts_first_bound; /* as in struct utc_inputs */
    const uint64_t *disruption_marker; /* in VMClock's page; null if there is none */
    struct fitness fitness;
    uint64_t jumps_checked; /* the verdict dates from after this many counter jumps */
};

/* Each word has one thread that stores to it, except the `has_` flags, reload_asked and
 * source_settings, which their reader clears. */
struct mailbox {
    int main_wakeup;
    int housekeeping_wakeup;
    int watchdog_wakeup;
    int source_wakeup;

    /* From housekeeping, which leaves the parameters alone for as long as has_parameters is set. */
    struct parameters parameters;
    bool has_parameters;
    struct pause_watch watch; /* likewise */
    bool has_watch;
    int wanted_cpu;
    struct source_settings *source_settings; /* whoever takes the pointer out frees it */
    int64_t round_ended_ns;                  /* monotonic: its sign of life, for the watchdog */
    uint64_t quota_ppm;                      /* as in the segment's report */

    /* From the source thread, likewise. */
    struct source_reports reports;
    bool has_report;

    /* From the main thread. */
    int64_t due_ns; /* monotonic: when it means to wake next */
    int last_ran_on;
    uint64_t jumps;
    bool was_late;          /* housekeeping clears it */
    bool header_is_damaged; /* likewise */
    bool is_ticking;
    bool is_settled; /* under the last parameters, clients are fast or are known not to be */
    bool reload_asked;
};

/* The body of the source thread, whose argument is the struct mailbox. */
void *source_thread_run(void *argument);

#endif
