/* What shows a guest that its hypervisor has paused, restored or migrated it. */
#ifndef FASTCLOCK_DAEMON_HYPERVISOR_H
#define FASTCLOCK_DAEMON_HYPERVISOR_H

#include "daemon/utc/disturbances.h"

/* False where the CPU does not say, as on arm64. */
bool cpu_reports_hypervisor(void);

/* VMClock's disruption marker, mapped for good; null if there is no such device to read. */
const uint64_t *map_disruption_marker(void);

/* Zeros outside a guest, where to read the RTC is slow and shows nothing. It can block. */
struct rtc_reading read_guests_rtc(void);

#endif
