/* The only writer of the times that clients read: the ring of slots, and the coarse line. It
 * keeps no state of its own, so a successor carries on from whatever store its predecessor died
 * after. */
#ifndef FASTCLOCK_DAEMON_CORE_PUBLISHER_H
#define FASTCLOCK_DAEMON_CORE_PUBLISHER_H

#include "common/ns.h"
#include "servo.h"

/* The slot that ends last. False if the ring is empty. */
bool publisher_newest(const struct fastclock_segment *segment, struct fastclock_slot *newest);

/* The counter value at which the slot for this epoch comes free. */
uint64_t publisher_free_at(const struct fastclock_segment *segment, uint64_t begin,
                           uint64_t cycles);

/* The line's slot must be free. False if the counter reached `deadline` first. */
bool publisher_publish(struct fastclock_segment *segment, uint32_t history_capacity,
                       const struct line *line, uint64_t deadline);

/* Moves realtime, boottime and TAI in the slots that have not ended. Monotonic stays. */
void publisher_set_offsets(struct fastclock_segment *segment, uint32_t history_capacity,
                           const int64_t offset_ns[FASTCLOCK_CLOCKS]);

/* Whether the ring was made for a counter that has since been set back, or is damaged. */
bool publisher_ring_is_stale(const struct fastclock_segment *segment, const struct sample *now);

/* Empties the ring and the history. Readers' time stays at the end of the last slot until the
 * kernel's has caught up. */
void publisher_withdraw(struct fastclock_segment *segment, uint32_t history_capacity,
                        int64_t now_ns);

/* Fills a new segment, which nobody can see yet, from a private copy of one that was lost. The
 * daemon then carries on from the same slots, and clients keep their history. `fresh` has the same
 * capacity. */
void publisher_inherit(struct fastclock_segment *fresh, const struct fastclock_segment *old);

/* Stores the coarse time, and claims the line for `thread_id` if that has not been done. */
void publisher_tick(struct fastclock_segment *segment, int64_t interval_ns, uint32_t thread_id);

/* Sends readers back to the kernel's coarse clock. */
void publisher_stop_ticking(struct fastclock_segment *segment);

#endif
