/* The housekeeping thread. It checks the counter, reloads the configuration, keeps the segment's
 * file in place and watches for a guest's pauses, and sends the results to the main thread as
 * parameters. */
#ifndef FASTCLOCK_DAEMON_HOUSEKEEPING_H
#define FASTCLOCK_DAEMON_HOUSEKEEPING_H

#include "counter_check.h"
#include "daemon/config/options.h"
#include "daemon/system/scheduling.h"
#include "daemon/system/segment_file.h"
#include "guest_watch.h"
#include "watchdog.h"

struct housekeeping {
    struct mailbox *mailbox;
    const struct watchdog *watchdog;
    struct options options;
    struct settings settings;
    struct segment_file file;
    struct fastclock_segment
        *predecessor; /* a deleted segment's contents, until a new one is made */
    struct counter_check counter_check;
    struct parameters parameters;
    int64_t file_due_ns; /* monotonic: when to check the file next */
    struct guest_watch guest_watch;
    struct cpu_quota quota;
    int64_t throttled_ns; /* when that was last seen to have stopped the daemon */
    bool is_guest;
    int vmclock_error; /* of the last try, so that a lasting one is logged once */
    int failed_opens;  /* in a row */
};

/* Opens the segment that the options name. Logs why not. */
bool housekeeping_open_segment(struct housekeeping *housekeeping);

/* The body of the thread, whose argument is a struct housekeeping. It ends the process if the
 * segment is lost for good. */
void *housekeeping_run(void *argument);

#endif
