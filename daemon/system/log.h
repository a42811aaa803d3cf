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
    EVENT_PAUSE,
    EVENT_CONTRADICTION,
    EVENT_LEAP,
    EVENT_REFERENCE,
    EVENTS
};

#define MOST_LOG_FIELDS 6

/* What a line may have beside its text. Starts as zeros. */
struct log_details {
    uint64_t amount; /* of what the event counts, for a summary to add up */
    size_t field_count;
    char fields[MOST_LOG_FIELDS][64];
};

/* A field for the journal, as "NAME=value". Its name gets the prefix FASTCLOCK_. */
__attribute__((format(printf, 2, 3))) void log_add_field(struct log_details *details,
                                                         const char *format, ...);

/* One line, whatever the arguments hold. `details` may be null. */
__attribute__((format(printf, 4, 5))) void log_details(enum event event, int priority,
                                                       const struct log_details *details,
                                                       const char *format, ...);
#define log_event(event, priority, ...) log_details(event, priority, NULL, __VA_ARGS__)
#define log_error(...) log_event(EVENT_LIFE, LOG_ERR, __VA_ARGS__)

/* From here on, a thread of its own does the writing and log_event never blocks. At exit, queued
 * lines get a second to go out. Returns 0 or an errno value. */
int log_start_writer(const struct cpus *cpus, pthread_t *thread);

/* Lines lost because the log did not take them. Those that went into a summary are apart. */
uint64_t log_dropped_lines(void);

#endif
