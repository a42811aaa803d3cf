/* What the inline read of release 0.1 refers to. The library keeps it working for the programs that
 * were compiled against that release; nothing else uses it. */
#ifndef FASTCLOCK_VIEW_H
#define FASTCLOCK_VIEW_H

#include "compiler.h"
#include "layout.h"

#ifdef __cplusplus
extern "C" {
#endif

struct fastclock_view {
    const struct fastclock_slot *ring;          /* null while reads must take the slow path */
    uint64_t epoch_cycles;                      /* only picks a slot: a stale value costs a miss */
    const struct fastclock_coarse_line *coarse; /* null as above */
    uint64_t reserved[5];
} __attribute__((aligned(64)));

extern FASTCLOCK_EXPORT struct fastclock_view fastclock_process_view;
FASTCLOCK_EXPORT int64_t fastclock_slow_ns(enum fastclock_clock clock);
FASTCLOCK_EXPORT int64_t fastclock_slow_coarse_ns(enum fastclock_clock clock);

#ifdef __cplusplus
}
#endif

#endif
