/* The one reader of this process. The preload library has another of its own. */
#ifndef FASTCLOCK_CLIENT_PROCESS_H
#define FASTCLOCK_CLIENT_PROCESS_H

#include "client/core/reader.h"

extern struct reader fastclock_process_reader;

/* A short name for it, for the files that hold the public calls. */
static struct reader *const own __attribute__((unused)) = &fastclock_process_reader;

/* For pthread_atfork. */
void fastclock_process_after_fork(void);

#endif
