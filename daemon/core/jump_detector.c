#include "jump_detector.h"

#include <math.h>

/* Two oscillators may differ by this much: the kernel's clocksource need not be our counter. */
#define RATE_TOLERANCE 1e-3
/* A shorter interval says too little about the rate. */
#define SHORTEST_INTERVAL_NS (500 * NS_PER_US)

bool jump_detected(struct jump_detector *detector, const struct sample *raw)
{
    if (detector->last.uncertainty_cycles == 0) {
        detector->last = *raw;
        return false;
    }

    const double cycles = cycles_between(&detector->last, raw);
    const double ns = (double)(raw->ns - detector->last.ns);
    const double uncertainty_cycles = detector->last.uncertainty_cycles + raw->uncertainty_cycles;
    const bool has_rate = detector->ns_per_cycle > 0;

    if (cycles < 0 || (has_rate && fabs(ns / detector->ns_per_cycle - cycles) >
                                       cycles * (RATE_TOLERANCE + detector->rate_error) +
                                           2 * uncertainty_cycles)) {
        *detector = (struct jump_detector){.last = *raw};
        return true;
    }
    if (ns >= SHORTEST_INTERVAL_NS && cycles > 4 * uncertainty_cycles) {
        detector->confirmed = has_rate;
        detector->ns_per_cycle = ns / cycles;
        detector->rate_error = 2 * uncertainty_cycles / cycles;
        detector->last = *raw;
    }
    return false;
}
