/* systemd: readiness, status and the watchdog. Each call works without it too, and may block. */
#ifndef FASTCLOCK_DAEMON_SYSTEM_SERVICE_H
#define FASTCLOCK_DAEMON_SYSTEM_SERVICE_H

#include "host/fitness.h"

/* Whether systemd has started this process, and so will start another if it fails. */
bool service_is_supervised(void);

/* Says READY=1, and what clients read. It says nothing twice. */
void service_report(const struct fitness *fitness);
/* Returns how soon it must be called again. */
int64_t service_feed_watchdog(void);
void service_stopping(void);

/* Zeros if it cannot be read. */
void service_boot_id(uint8_t boot_id[16]);

#endif
