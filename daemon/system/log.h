/* The log: the journal, or else standard error. */
#ifndef FASTCLOCK_DAEMON_SYSTEM_LOG_H
#define FASTCLOCK_DAEMON_SYSTEM_LOG_H

#include <stdint.h>
#include <syslog.h>

#include "host/affinity.h"

/* Rate-limited apart from each other, so that a storm of one does not hide the rest. */
enum event {
    EVENT_LIFE, /* start, stop, reload and errors: never limited */
    EVENT_VERDICT,
    EVENT_STEP,
    EVENT_MISSED,
    EVENT_JUMP,
    EVENT_RESTART,
    EVENT_CPU,
    EVENT_SEGMENT,
    EVENT_UTC,
    EVENTS
};

/* One line, whatever the arguments hold. */
__attribute__((format(printf, 3, 4))) void log_event(enum event event, int priority,
                                                     const char *format, ...);
#define log_error(...) log_event(EVENT_LIFE, LOG_ERR, __VA_ARGS__)

/* From here on, a thread of its own does the writing and log_event never blocks. At exit, queued
 * lines get a second to go out. Returns 0 or an errno value. */
int log_start_writer(const struct cpus *cpus, pthread_t *thread);

/* Lines lost because the log did not take them. Those that the rate limit held back are apart. */
uint64_t log_dropped_lines(void);

#endif
