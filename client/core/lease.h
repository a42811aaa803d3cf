/* The lease: how long a process trusts its last proof that its clocks are the segment's.
 *
 * Those clocks can change with nothing to tell the process so: it is restored from a checkpoint,
 * enters a time namespace, or has its clock faked. So the inline read stops when the lease runs
 * out, and the slow path compares the clocks again. The lease is a stretch of realtime, because
 * the counter and monotonic can come round to the same values on another boot. */
#ifndef FASTCLOCK_CLIENT_CORE_LEASE_H
#define FASTCLOCK_CLIENT_CORE_LEASE_H

#include "state.h"

/* Compares the clocks, and renews the lease or changes the state. Call it after taking a monotonic
 * time by the rules of the state in `gate`. False means that the state has changed, so that this
 * time must be thrown away. */
bool fastclock_renew_lease(struct reader *reader, uint64_t gate, int64_t taken_ns);

/* The usual renewal, for a process whose gate is open, which is much quicker than a full read. It
 * gives the time too. False if anything at all is unusual. */
bool fastclock_renew_lease_quickly(struct reader *reader, enum fastclock_clock clock, int64_t *ns);

/* In the child of a fork, which may have been born into a time namespace. */
void fastclock_end_lease_after_fork(struct reader *reader);

#endif
