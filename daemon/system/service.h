/* systemd: readiness, status and the watchdog. Each call works without it too, and may block. */
#ifndef FASTCLOCK_DAEMON_SYSTEM_SERVICE_H
#define FASTCLOCK_DAEMON_SYSTEM_SERVICE_H

#include "host/fitness.h"

/* Whether systemd has started this process, and so will start another if it fails. */
bool service_is_supervised(void);

/* Says READY=1, and what clients read. It says nothing twice. */
void service_report(const struct fitness *fitness);
/* Feeds it, unless housekeeping's last round ended so long ago that it has hung. Returns how soon
 * this must be called again. */
int64_t service_feed_watchdog(int64_t round_ended_ns);
void service_stopping(void);

/* Zeros if it cannot be read. */
void service_boot_id(uint8_t boot_id[16]);

#endif
