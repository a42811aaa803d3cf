#include "servo.h"

#include "common/slot.h"

#include <math.h>

/* A prediction has failed if it misses by more than this share of a sample's uncertainty. Samples
 * scatter far less than their brackets are wide... */
#define SURPRISE 0.5
/* ...but no less than the kernel's rounding. */
#define LEAST_SURPRISE_NS 6.0
/* The least baseline, in sample uncertainties: the rate is then right to 0.2% at worst. */
#define LOCKED_UNCERTAINTIES 1000.0
/* And in time, which holds the first epoch's error to about 100 ns on a TSC. */
#define LOCKED_BASELINE_NS (4 * NS_PER_MS / 5)
/* A sample this many times wider than the newest only blurs the fit. */
#define OUTDATED 8.0
/* Steering changes the rate by at most this share, so that time keeps moving. */
#define STEERING_LIMIT 0.5
/* The kernel, the sample and the reader each drop a fraction of a nanosecond. */
#define ROUNDING_NS 3.0

static struct fit fit_line(const struct sample *samples, size_t count)
{
    struct fit fit = {.count = (double)count};
    double covariance = 0, squared_uncertainty = 0;

    for (size_t i = 0; i < count; i++) {
        fit.mean_cycles += cycles_between(samples, &samples[i]);
        fit.mean_ns += (double)(samples[i].ns - samples->ns);
        squared_uncertainty += samples[i].uncertainty_cycles * samples[i].uncertainty_cycles;
    }
    fit.mean_cycles /= fit.count;
    fit.mean_ns /= fit.count;
    for (size_t i = 0; i < count; i++) {
        const double cycles = cycles_between(samples, &samples[i]) - fit.mean_cycles;
        fit.spread += cycles * cycles;
        covariance += cycles * ((double)(samples[i].ns - samples->ns) - fit.mean_ns);
    }
    fit.ns_per_cycle = fit.spread > 0 ? covariance / fit.spread : 0;
    fit.uncertainty_ns = sqrt(squared_uncertainty / fit.count) * fit.ns_per_cycle;
    return fit;
}

static double fit_ns(const struct fit *fit, double cycles)
{
    return fit->mean_ns + (cycles - fit->mean_cycles) * fit->ns_per_cycle;
}

/* The most that the fit can be wrong at `cycles`, with every sample at the end of its bracket. */
static double fit_error_ns(const struct fit *fit, double cycles)
{
    const double distance = cycles - fit->mean_cycles;

    return fit->uncertainty_ns * sqrt(1 + fit->count * distance * distance / fit->spread);
}

static bool predicts(const struct sample *baseline, size_t count, const struct sample *sample)
{
    const struct fit fit = fit_line(baseline, count);
    const double miss_ns =
        (double)(sample->ns - baseline->ns) - fit_ns(&fit, cycles_between(baseline, sample));

    return fabs(miss_ns) <=
           fmax(SURPRISE * sample->uncertainty_cycles * fit.ns_per_cycle, LEAST_SURPRISE_NS);
}

/* The baseline grows while it predicts each new sample, and halves until it does. */
void servo_add(struct servo *servo, const struct sample *sample, int64_t stall_ns)
{
    size_t kept = servo->count < SERVO_SAMPLES ? servo->count : SERVO_SAMPLES - 1;

    if (servo_is_locked(servo))
        while (kept > 1 && !predicts(servo->samples, kept, sample))
            kept = (kept + 1) / 2;
    if (kept > 0 && (kept == 1 || !servo_is_locked(servo)) &&
        sample->ns - servo->samples[0].ns > stall_ns)
        kept = 0;
    while (kept > 0 &&
           servo->samples[kept - 1].uncertainty_cycles > OUTDATED * sample->uncertainty_cycles)
        kept--;

    memmove(servo->samples + 1, servo->samples, kept * sizeof *sample);
    servo->samples[0] = *sample;
    servo->count = kept + 1;
    servo->fit = fit_line(servo->samples, servo->count);
}

bool servo_is_locked(const struct servo *servo)
{
    if (servo->count < 2 || servo->fit.ns_per_cycle <= 0)
        return false;

    const int64_t baseline_ns = servo->samples[0].ns - servo->samples[servo->count - 1].ns;
    return baseline_ns >= LOCKED_BASELINE_NS &&
           (double)baseline_ns >= LOCKED_UNCERTAINTIES * servo->fit.uncertainty_ns;
}

static double cycles_to(const struct servo *servo, uint64_t counter)
{
    return cycles_between(servo->samples, &(struct sample){.counter = counter});
}

int64_t servo_predict_ns(const struct servo *servo, uint64_t counter)
{
    return servo->samples[0].ns + llround(fit_ns(&servo->fit, cycles_to(servo, counter)));
}

uint64_t servo_steady_mult(const struct servo *servo)
{
    return (uint64_t)llround(servo->fit.ns_per_cycle * MULT_ONE);
}

struct line servo_steer(const struct servo *servo, uint64_t begin, uint64_t cycles, int64_t base_ns)
{
    const struct fit *fit = &servo->fit;
    const double start = cycles_to(servo, begin);
    const double end = start + (double)cycles;
    const double length_ns = (double)cycles * fit->ns_per_cycle;
    const double step_ns = servo->samples[0].step_cycles * fit->ns_per_cycle;
    const double offset_ns = (double)(base_ns - servo->samples[0].ns) - fit_ns(fit, start);
    const double steering_ns =
        fmax(-STEERING_LIMIT * length_ns, fmin(-offset_ns, STEERING_LIMIT * length_ns));
    const double error_ns = fmax(fabs(offset_ns) + fit_error_ns(fit, start),
                                 fabs(offset_ns + steering_ns) + fit_error_ns(fit, end));

    return (struct line){
        .begin = begin,
        .cycles = cycles,
        .mult = (uint64_t)llround((length_ns + steering_ns) / (double)cycles * MULT_ONE),
        .base_ns = base_ns,
        .error_ns = (uint32_t)fmin(error_ns + step_ns + ROUNDING_NS, UINT32_MAX),
    };
}
