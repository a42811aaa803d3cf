/* One iteration of the main loop: all that the main thread does between two waits. It reaches the
 * machine only through those calls of host.h that never block, so the simulation can run it. */
#ifndef FASTCLOCK_DAEMON_MAIN_LOOP_H
#define FASTCLOCK_DAEMON_MAIN_LOOP_H

#include "daemon/utc/tracker.h"
#include "mailbox.h"

/* Starts as zeros. */
struct main_loop {
    struct parameters parameters;
    struct calibrator calibrator;
    struct utc_tracker utc;
    struct pause_watch watch;
    uint64_t jumps;
    int64_t calibrator_due_ns; /* monotonic */
    int64_t tick_due_ns;
};

/* What ended the wait, and facts about the process that go in the segment's report. */
struct wake_info {
    bool stepped;
    bool reload_asked;
    int cpu;
    bool uses_io_uring;
    uint64_t dropped_log_lines;
    uint64_t quota_ppm;
};

struct iteration {
    int64_t due_ns; /* monotonic: when the next iteration must come, at the latest */
    struct calibrator_events events;
    struct utc_events utc_events;
    bool wakes_housekeeping; /* the mailbox has something for that thread to act on */
};

struct iteration main_loop_iterate(struct main_loop *loop, struct mailbox *mailbox,
                                   const struct wake_info *wake);

/* Marks the segment as having no daemon. */
void main_loop_stop(struct main_loop *loop);

/* Tells the log what an iteration has found. It is in event_log.c, apart from the loop itself. */
void log_iteration(const struct iteration *iteration);

#endif
