/* What shows a guest that its hypervisor has paused, restored or migrated it. */
#ifndef FASTCLOCK_DAEMON_UTC_HYPERVISOR_H
#define FASTCLOCK_DAEMON_UTC_HYPERVISOR_H

#include "disturbances.h"

#define VMCLOCK_PATH "/dev/vmclock0"

/* Maps VMClock's disruption marker. Returns 0 or an errno value: ENOENT if there is no
 * such device. */
int map_disruption_marker(const uint64_t **marker);
void unmap_disruption_marker(const uint64_t *marker);

/* Only for a guest: on bare metal it is slow, and shows nothing. It can block. False if there is
 * none. */
bool read_rtc(struct witness_reading *reading);

#endif
