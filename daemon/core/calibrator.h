/* One epoch's work: sample, steer, publish. Reaches the machine through host.h. */
#ifndef FASTCLOCK_DAEMON_CORE_CALIBRATOR_H
#define FASTCLOCK_DAEMON_CORE_CALIBRATOR_H

#include "host/fitness.h"
#include "jump_detector.h"
#include "servo.h"

/* Even with nothing to publish, clients can tell from its heartbeat that the daemon is alive. */
#define LONGEST_SLEEP_NS (250 * NS_PER_MS)

/* What a wake-up found, for the caller to log once the slot is out. */
struct calibrator_events {
    int64_t step_ns[FASTCLOCK_CLOCKS];
    uint64_t missed_epochs;
    bool counter_jumped;
    int64_t counter_gained_ns; /* by an unfit counter on the raw clock, all at once; or 0 */
};

struct calibrator {
    struct fastclock_segment *segment;
    uint32_t history_capacity; /* never read back from the segment */
    int64_t longest_epoch_ns;
    struct fitness fitness;
    bool awaits_verdict; /* the counter has jumped, and the cores have not been compared since */

    bool has_offsets;
    int64_t offset_ns[FASTCLOCK_CLOCKS]; /* as last published */
    double usual_uncertainty_cycles;
    struct jump_detector jumps;
    struct servo servo;
    uint64_t epoch_cycles;    /* 0 until the counter's rate is known */
    uint64_t published_until; /* where our own last slot ends; 0 after an intended pause */
};

/* `calibrator` starts as zeros. Call this again for each new segment. */
void calibrator_start(struct calibrator *calibrator, struct fastclock_segment *segment,
                      uint32_t history_capacity);
void calibrator_configure(struct calibrator *calibrator, const struct fitness *fitness,
                          int64_t longest_epoch_ns);

/* Returns the monotonic time of the next wake-up. Call it sooner when the clock is stepped.
 * `events` starts as zeros. */
int64_t calibrator_run(struct calibrator *calibrator, struct calibrator_events *events);

/* Whether a slot covers the present. */
bool calibrator_has_live_slot(const struct calibrator *calibrator);

#endif
