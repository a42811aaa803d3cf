/* The only writer of the segment's bound on UTC. */
#ifndef FASTCLOCK_DAEMON_UTC_PUBLISH_H
#define FASTCLOCK_DAEMON_UTC_PUBLISH_H

#include "daemon/core/calibrator.h"
#include "estimator.h"

/* `interval` is known, and is for the raw time `raw_ns`, read after the calibrator ran. */
void utc_publish(const struct calibrator *calibrator, const struct utc_interval *interval,
                 int64_t raw_ns);

/* Clients then find the state unknown. */
void utc_withdraw(struct fastclock_segment *segment, enum fastclock_doubt doubt);

#endif
