/* The coarse line. Reaches the machine through host.h. */
#ifndef FASTCLOCK_DAEMON_CORE_TICKER_H
#define FASTCLOCK_DAEMON_CORE_TICKER_H

#include "common/ns.h"

/* Stores the time, and claims the line for `thread_id` if that has not been done. */
void ticker_tick(struct fastclock_segment *segment, int64_t interval_ns, uint32_t thread_id);

/* Sends readers back to the kernel's coarse clock. */
void ticker_stop(struct fastclock_segment *segment);

#endif
