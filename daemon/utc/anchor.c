#include "anchor.h"

#include <math.h>

/* UTC's rate is measured over a span of between one and two of these. */
#define BASELINE_NS (1800 * NS_PER_S)

/* Rounds up, and stops at an error that no caller accepts. */
static int64_t error_over(int64_t duration_ns, double rate_error)
{
    return (int64_t)ceil(fmin((double)duration_ns * rate_error, 2.0 * LARGEST_ERROR_NS));
}

struct fix anchor_at(const struct anchor *anchor, int64_t raw_ns, double drift)
{
    const int64_t elapsed_ns = raw_ns - anchor->fix.raw_ns;

    return (struct fix){
        raw_ns,
        ns_plus(anchor->fix.utc_ns, elapsed_ns + llround((double)elapsed_ns * anchor->rate)),
        anchor->fix.error_ns + error_over(llabs(elapsed_ns), drift + anchor->rate_error) + 1};
}

/* The measurement, with the error of the rate at which its sample was carried forward. */
static struct fix as_fix(const struct anchor *anchor, const struct measurement *measurement,
                         double drift)
{
    const double rate_error = fabs(measurement->rate - anchor->rate) + anchor->rate_error + drift;

    return (struct fix){measurement->raw_ns, measurement->utc_ns,
                        measurement->error_ns + error_over(measurement->age_ns, rate_error)};
}

struct anchor anchor_start(const struct measurement *measurement, double drift)
{
    struct anchor anchor = {.rate_error = NOMINAL_TOLERANCE};

    anchor.fix = anchor.baseline = anchor.next_baseline = as_fix(&anchor, measurement, drift);
    return anchor;
}

/* Two fixes bound UTC's mean rate between them. The kernel's own rate cannot serve, since it also
 * holds whatever slew is under way. */
static void measure_rate(struct anchor *anchor)
{
    const struct fix *fix = &anchor->fix, *baseline = &anchor->baseline;
    const int64_t span_ns = fix->raw_ns - baseline->raw_ns;
    const double error =
        (double)(fix->error_ns + baseline->error_ns) / (double)later_of(span_ns, 1);

    if (error < (fix->raw_ns > anchor->rate_expiry_ns ? NOMINAL_TOLERANCE : anchor->rate_error)) {
        anchor->rate =
            (double)(ns_minus(fix->utc_ns, baseline->utc_ns) - span_ns) / (double)span_ns;
        anchor->rate_error = error;
        anchor->rate_expiry_ns = fix->raw_ns + BASELINE_NS;
    }
    /* The first fixes are often far wider than those that follow. */
    if (fix->error_ns < baseline->error_ns / 4) {
        anchor->baseline = anchor->next_baseline = *fix;
    } else if (fix->raw_ns - anchor->next_baseline.raw_ns > BASELINE_NS) {
        anchor->baseline = anchor->next_baseline;
        anchor->next_baseline = *fix;
    }
}

int64_t fix_gap_ns(const struct fix *a, const struct fix *b)
{
    const int64_t apart_ns = ns_minus(a->utc_ns, b->utc_ns), reach_ns = a->error_ns + b->error_ns;

    return apart_ns > reach_ns    ? apart_ns - reach_ns
           : apart_ns < -reach_ns ? -(apart_ns + reach_ns)
                                  : 0;
}

int64_t anchor_narrow(struct anchor *anchor, const struct measurement *measurement, double drift)
{
    /* The earlier of the two is carried forward to the later. */
    const int64_t raw_ns = later_of(anchor->fix.raw_ns, measurement->raw_ns);
    struct anchor measured = *anchor;

    measured.fix = as_fix(anchor, measurement, drift);

    const struct fix old = anchor_at(anchor, raw_ns, drift),
                     new = anchor_at(&measured, raw_ns, drift);
    const int64_t apart_ns = ns_minus(new.utc_ns, old.utc_ns), gap_ns = fix_gap_ns(&old, &new);
    if (gap_ns != 0)
        return gap_ns;

    /* Both ends, as distances from the old middle. */
    const int64_t least_ns = later_of(-old.error_ns, apart_ns - new.error_ns);
    const int64_t most_ns = earlier_of(old.error_ns, apart_ns + new.error_ns);
    const int64_t error_ns = (most_ns - least_ns) / 2 + 1;
    /* A measurement that was taken before can seem to gain the nanoseconds that rounding adds. */
    if (error_ns < old.error_ns - 2) {
        anchor->fix =
            (struct fix){new.raw_ns, ns_plus(old.utc_ns, (least_ns + most_ns) / 2), error_ns};
        measure_rate(anchor);
    }
    return 0;
}
