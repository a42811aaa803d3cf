/* The embedded clock's thread. It runs the daemon's calibrator into a private segment, until it is
 * asked to end or the host's daemon can take over. */
#ifndef FASTCLOCK_EMBEDDED_THREAD_H
#define FASTCLOCK_EMBEDDED_THREAD_H

#include "client/embedding.h"
#include "daemon/core/calibrator.h"

struct embedded_clock {
    struct calibrator calibrator;
    bool is_asked_to_end, has_ended;
};

/* Why the thread could not give fast reads here; or FASTCLOCK_REASON_FAST. */
enum fastclock_reason fastclock_embedded_obstacle(void);

/* Makes the segment, and has the client read it. `end` is as in client/embedding.h. */
bool fastclock_embedded_prepare(struct embedded_clock *clock, void (*end)(void));
/* For pthread_create, after that. It ends with the call below. */
void *fastclock_embedded_run(void *clock);
void fastclock_embedded_finish(struct embedded_clock *clock);

#endif
