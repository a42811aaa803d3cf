/* One wake-up of the daemon: judge, sample, steer, publish. Reaches the machine through host.h. */
#ifndef FASTCLOCKD_KEEPER_H
#define FASTCLOCKD_KEEPER_H

#include "fitness.h"
#include "jumps.h"
#include "servo.h"

/* How often the counter is judged again; also the longest that the daemon sleeps. */
#define SURVEY_INTERVAL_NS (250 * NS_PER_MS)

/* What a wake-up found, for the caller to log once the slot is out. */
struct keeper_events {
    int64_t step_ns[FASTCLOCK_CLOCKS];
    uint64_t missed_epochs;
    bool counter_jumped;
    bool verdict_changed;
};

struct keeper {
    struct fastclock_segment *segment;
    enum counter_policy policy;
    int64_t longest_epoch_ns;

    struct survey survey;
    struct core_comparison cores;
    bool cores_compared;
    int64_t survey_due_ns;
    struct fitness fitness;

    bool has_offsets;
    double usual_uncertainty_cycles;
    struct jump_detector jumps;
    struct servo servo;
    uint64_t epoch_cycles;    /* 0 until the counter's rate is known */
    uint64_t published_until; /* where our own last slot ends; 0 after an intended pause */
};

void keeper_start(struct keeper *keeper, struct fastclock_segment *segment,
                  enum counter_policy policy, int64_t longest_epoch_ns);
void keeper_configure(struct keeper *keeper, enum counter_policy policy, int64_t longest_epoch_ns);

/* Returns the monotonic time of the next wake-up. Call it sooner when the clock is stepped. */
int64_t keeper_wake(struct keeper *keeper, struct keeper_events *events);

/* Whether a slot covers the present. */
bool keeper_clients_are_fast(const struct keeper *keeper);

#endif
