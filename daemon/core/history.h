/* The records from which clients convert counter values later.
 *
 * Anyone with the right can write to the file, so nothing in it may decide where we write. Each
 * call takes the daemon's own copy of the history's capacity, and private copies of any slots. */
#ifndef FASTCLOCK_DAEMON_CORE_HISTORY_H
#define FASTCLOCK_DAEMON_CORE_HISTORY_H

#include "common/ns.h"

void history_record(struct fastclock_segment *segment, uint32_t capacity,
                    const struct fastclock_slot *slot);

/* Also for the newest slot of a daemon that died between its commit and its record. */
void history_record_if_missing(struct fastclock_segment *segment, uint32_t capacity,
                               const struct fastclock_slot *slot);

/* Fills the epochs missed between two slots, if the kernel's clock ran straight through them. */
void history_bridge(struct fastclock_segment *segment, uint32_t capacity,
                    const struct fastclock_slot *before, const struct fastclock_slot *after);

/* Call these before and after storing a slot's new realtime base. A counter value from between the
 * two calls may have been read with either base, so its realtime is unknown. */
void history_begin_step(struct fastclock_segment *segment, uint32_t capacity,
                        const struct fastclock_slot *slot, uint64_t counter);
void history_end_step(struct fastclock_segment *segment, uint32_t capacity,
                      const struct fastclock_slot *slot, uint64_t counter);

void history_clear(struct fastclock_segment *segment, uint32_t capacity);

/* Keeps every record. The file must already have room for `new_capacity`. */
void history_grow(struct fastclock_segment *segment, uint32_t capacity, uint32_t new_capacity);

#endif
