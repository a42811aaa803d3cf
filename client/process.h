/* The one reader of this process. The preload library has another of its own. */
#ifndef FASTCLOCK_CLIENT_PROCESS_H
#define FASTCLOCK_CLIENT_PROCESS_H

#include "client/core/reader.h"

extern struct reader fastclock_process_reader;

/* A short name for it, for the files that hold the public calls. */
static struct reader *const own __attribute__((unused)) = &fastclock_process_reader;

/* pthread_atfork, under whichever libc has loaded us. */
void fastclock_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));
void fastclock_process_after_fork(void);

/* The local zone's offset at that second since 1970. The Rust crate's text uses it too. */
int32_t fastclock_local_offset_minutes(int64_t second);

#endif
