/* What shows a guest that its hypervisor has paused, restored or migrated it. */
#ifndef FASTCLOCK_DAEMON_UTC_HYPERVISOR_H
#define FASTCLOCK_DAEMON_UTC_HYPERVISOR_H

#include "disturbances.h"

#define VMCLOCK_PATH "/dev/vmclock0"

/* False where the CPU does not say, as on arm64. */
bool cpu_reports_hypervisor(void);

/* Maps VMClock's disruption marker for good. Returns 0 or an errno value: ENOENT if there is no
 * such device. */
int map_disruption_marker(const uint64_t **marker);

/* Zeros outside a guest, where to read the RTC is slow and shows nothing. It can block. */
struct rtc_reading read_guests_rtc(void);

#endif
