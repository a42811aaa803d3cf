/* The counter and the kernel's clocks, read together. */
#ifndef FASTCLOCK_DAEMON_CORE_SAMPLER_H
#define FASTCLOCK_DAEMON_CORE_SAMPLER_H

#include "common/ns.h"

/* The kernel's clock read `ns` when the counter stood at counter + fraction_cycles, give or take
 * uncertainty_cycles. */
struct sample {
    uint64_t counter;
    int64_t ns;
    double fraction_cycles;
    double uncertainty_cycles;
    double step_cycles; /* how far the counter moves at a time, if it can be seen to stand still */
};

static inline double cycles_between(const struct sample *from, const struct sample *to)
{
    return (double)(int64_t)(to->counter - from->counter) + to->fraction_cycles -
           from->fraction_cycles;
}

struct sample sample_clock(clockid_t clock_id);

/* False for a sample so much wider than *usual_cycles that it must have been interrupted
 * throughout. *usual_cycles starts at 0 and follows the samples, so that if the kernel's call has
 * become slower for good, samples are soon accepted again. */
bool sample_is_usable(const struct sample *sample, double *usual_cycles);

/* Updates each clock's distance from monotonic. An offset that has not changed keeps its exact
 * value. False, with nothing updated, if a step came in the middle. */
bool sample_offsets(int64_t offset_ns[FASTCLOCK_CLOCKS]);

#endif
