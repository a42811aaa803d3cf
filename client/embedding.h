/* What the client does for the embedded library. That library is compiled into programs, and the
 * client may be a later shared one. So this struct only ever grows at its end. */
#ifndef FASTCLOCK_CLIENT_EMBEDDING_H
#define FASTCLOCK_CLIENT_EMBEDDING_H

#include <fastclock/embedded.h>

struct fastclock_embedding {
    /* libc's, even under the preload library. */
    int (*gettime)(clockid_t clock_id, struct timespec *time);

    /* What the host's daemon offers, whichever segment this process reads. It is `calibrating` for
     * one that uses the counter or soon will. */
    enum fastclock_reason (*find_daemon)(void);

    /* Has this process read `segment`, which is a shared mapping. The client calls `end` when
     * nothing may open a file any more. False if another embedded clock is running, if that time
     * has come already, or if the process is out of addresses. */
    bool (*attach)(const struct fastclock_segment *segment, size_t bytes, void (*end)(void));

    /* The writer has left that segment, so this looks for the daemon's. */
    void (*detach)(void);

    bool (*is_embedded)(void);
    /* Whether a thread of this very process writes the segment. */
    bool (*has_thread)(void);
};

#endif
