/* systemd and the log: readiness, status, watchdog, journal. Each works without systemd too. */
#ifndef FASTCLOCKD_SERVICE_H
#define FASTCLOCKD_SERVICE_H

#include <syslog.h>

#include "keeper.h"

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
    EVENTS
};

/* One line, whatever the arguments hold. */
__attribute__((format(printf, 3, 4))) void log_event(enum event event, int priority,
                                                     const char *format, ...);
#define log_error(...) log_event(EVENT_LIFE, LOG_ERR, __VA_ARGS__)

void log_keeper_events(const struct keeper *keeper, const struct keeper_events *events);

/* Says READY=1 once clients are fast, or once it is clear that they will not be. */
void service_report(const struct keeper *keeper);
void service_feed_watchdog(void);
void service_stopping(void);

/* Zeros if it cannot be read. */
void service_boot_id(uint8_t boot_id[16]);

#endif
