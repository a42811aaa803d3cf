/* Samples in, the next epoch's line out. No system calls. */
#ifndef FASTCLOCK_DAEMON_CORE_SERVO_H
#define FASTCLOCK_DAEMON_CORE_SERVO_H

#include "sampler.h"

/* About a second of samples: longer would lag behind a time daemon's small corrections. */
#define SERVO_SAMPLES 64

/* A least-squares line, with cycles and nanoseconds counted from the newest sample that it fits. */
struct fit {
    double count;
    double mean_cycles;
    double mean_ns;
    double spread; /* the sum of squared distances from mean_cycles */
    double ns_per_cycle;
    double uncertainty_ns; /* the samples' root mean square */
};

/* Starts as zeros, and starts again when set to them. */
struct servo {
    struct sample samples[SERVO_SAMPLES]; /* the baseline, newest first */
    size_t count;
    struct fit fit;
};

/* Monotonic time through one epoch. */
struct line {
    uint64_t begin;
    uint64_t cycles;
    uint64_t mult;
    int64_t base_ns;
    uint32_t error_ns;
};

/* A sample that comes more than `stall_ns` after the last, and surprises, starts a new baseline. */
void servo_add(struct servo *servo, const struct sample *sample, int64_t stall_ns);

/* Whether the baseline is long enough for the calls below. */
bool servo_is_locked(const struct servo *servo);

int64_t servo_predict_ns(const struct servo *servo, uint64_t counter);
uint64_t servo_steady_mult(const struct servo *servo);

/* The line that starts at `base_ns` and meets the kernel's clock by the epoch's end. */
struct line servo_steer(const struct servo *servo, uint64_t begin, uint64_t cycles,
                        int64_t base_ns);

#endif
