/* How long a queue may have held up a Sync, beyond what ptp4l's path delay shows.
 *
 * That delay is a moving median, and takes seconds to catch up with a queue. Nor does the offset
 * show one for long, since ptp4l's servo steers it away. So the Syncs are compared along the raw
 * clock, which nobody steers. */
#ifndef FASTCLOCK_DAEMON_UTC_PTP_QUEUE_H
#define FASTCLOCK_DAEMON_UTC_PTP_QUEUE_H

#include "common/ns.h"

#define QUEUE_HISTORY 40

struct sync_arrival {
    int64_t raw_ns;
    int64_t origin_ns; /* the grandmaster's time when it sent the Sync */
    int64_t delay_ns;  /* ptp4l's path delay then */
};

/* Starts as zeros. */
struct queue_watch {
    struct sync_arrival arrivals[QUEUE_HISTORY]; /* the newest first */
    size_t count;
};

/* Returns -1 if there are too few earlier Syncs to tell. ptp4l measures the delay every
 * `interval_ns`. */
int64_t queue_watch_take(struct queue_watch *watch, struct sync_arrival now, int64_t interval_ns);

#endif
