/* One epoch's work: sample, steer, publish. Reaches the machine through host.h. */
#ifndef FASTCLOCKD_KEEPER_H
#define FASTCLOCKD_KEEPER_H

#include "host/fitness.h"
#include "jumps.h"
#include "servo.h"

/* Even with nothing to publish, clients can tell from its heartbeat that the daemon is alive. */
#define LONGEST_SLEEP_NS (250 * NS_PER_MS)

/* What a wake-up found, for the caller to log once the slot is out. */
struct keeper_events {
    int64_t step_ns[FASTCLOCK_CLOCKS];
    uint64_t missed_epochs;
    bool counter_jumped;
};

struct keeper {
    struct fastclock_segment *segment;
    int64_t longest_epoch_ns;
    struct fitness fitness;
    bool awaits_verdict; /* the counter has jumped, and the cores have not been compared since */

    bool has_offsets;
    double usual_uncertainty_cycles;
    struct jump_detector jumps;
    struct servo servo;
    uint64_t epoch_cycles;    /* 0 until the counter's rate is known */
    uint64_t published_until; /* where our own last slot ends; 0 after an intended pause */
};

void keeper_start(struct keeper *keeper, struct fastclock_segment *segment);
void keeper_configure(struct keeper *keeper, const struct fitness *fitness,
                      int64_t longest_epoch_ns);

/* Returns the monotonic time of the next wake-up. Call it sooner when the clock is stepped.
 * `events` starts as zeros. */
int64_t keeper_wake(struct keeper *keeper, struct keeper_events *events);

/* Whether a slot covers the present. */
bool keeper_clients_are_fast(const struct keeper *keeper);

#endif
