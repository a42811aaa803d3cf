/* The embedded clock: fastclockd's calibrator on a thread of this process, for hosts that have no
 * daemon. Link fastclock-embedded for it. */
#ifndef FASTCLOCK_EMBEDDED_H
#define FASTCLOCK_EMBEDDED_H

#include <fastclock.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts the thread, unless it or the host's daemon is running. It does not wait: reads use the
 * kernel's clock for the first few milliseconds. Returns FASTCLOCK_REASON_FAST, or else why reads
 * will not be fast. Any thread may call it, any number of times, but no signal handler. */
enum fastclock_reason fastclock_embed(void);

/* Whether this process's clock is kept by such a thread: its own, or in a forked child, its
 * parent's. */
bool fastclock_is_embedded(void);

/* How the embedded library reaches the client library. It is not for programs. */
struct fastclock_embedding;
FASTCLOCK_EXPORT const struct fastclock_embedding *fastclock_embedding(void);

#ifdef __cplusplus
}
#endif

#endif
