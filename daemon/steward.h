/* The steward thread: it judges the host, reloads the configuration and keeps the segment's file in
 * place, and hands the results to the publishing thread as orders. */
#ifndef FASTCLOCKD_STEWARD_H
#define FASTCLOCKD_STEWARD_H

#include "daemon/core/judge.h"
#include "guard.h"
#include "options.h"
#include "segment.h"

struct steward {
    struct crew *crew;
    const struct guard *guard;
    struct options options;
    struct settings settings;
    struct segment_file file;
    struct fastclock_segment *legacy; /* a deleted segment's contents, until a new one is made */
    struct judge judge;
    struct orders orders;
    int64_t started_ns;  /* monotonic */
    int64_t file_due_ns; /* when to look at the file next */
    int failed_opens;    /* in a row */
};

/* Opens the segment that the options name. Logs why not. */
bool steward_open_segment(struct steward *steward);

/* The body of the thread, whose argument is the steward. It ends the process if the segment is lost
 * for good. */
void *steward_run(void *argument);

#endif
