/* The only writer of the segment's bound on UTC. */
#ifndef FASTCLOCKD_BOUND_H
#define FASTCLOCKD_BOUND_H

#include "keeper.h"
#include "truth.h"

/* Asks the kernel about the time daemon, and publishes the interval that follows. Call it after
 * each of the keeper's wake-ups. */
void bound_refresh(struct truth *truth, const struct truth_settings *settings,
                   const struct keeper *keeper, const struct keeper_events *events);

/* Clients then find the state unknown. */
void bound_withdraw(struct fastclock_segment *segment, enum fastclock_doubt doubt);

#endif
