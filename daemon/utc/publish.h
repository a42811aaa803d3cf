/* The only writer of the segment's bound on UTC. */
#ifndef FASTCLOCK_DAEMON_UTC_PUBLISH_H
#define FASTCLOCK_DAEMON_UTC_PUBLISH_H

#include "daemon/core/calibrator.h"
#include "estimator.h"

/* Asks the kernel about the time daemon, and publishes the interval that follows. Call it after
 * each of the calibrator's wake-ups. */
void utc_refresh(struct estimator *estimator, const struct utc_settings *settings,
                 const struct calibrator *calibrator, const struct calibrator_events *events);

/* Clients then find the state unknown. */
void utc_withdraw(struct fastclock_segment *segment, enum fastclock_doubt doubt);

#endif
