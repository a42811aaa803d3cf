#include "sampler.h"

#include <math.h>

#include "common/offsets.h"
#include "host/host.h"

/* Enough that some are warm and undisturbed, and their mean finer than the counter's steps. */
#define BRACKETS 16
/* A sample this many times wider than usual is discarded. */
#define WIDEST_SAMPLE 4.0
/* An offset's bracket wider than this was interrupted. */
#define WIDEST_OFFSET_BRACKET_NS NS_PER_MS
#define OFFSET_TRIES 8
/* A sampled offset stands unless it is this far out, so that its own error is never a step. */
#define OFFSET_TOLERANCE_NS 500

struct bracket {
    uint64_t before;
    int64_t ns;
    uint64_t width;
};

/* Some counters count fast but move seldom. A bracket can then look far narrower than it is. */
static double step_cycles(const struct bracket *brackets)
{
    uint64_t least = UINT64_MAX;
    bool stood_still = false;

    for (size_t i = 1; i < BRACKETS; i++) {
        const struct bracket *last = &brackets[i - 1];
        const uint64_t moves[] = {brackets[i].before - last->before - last->width, last->width};
        for (size_t j = 0; j < COUNT_OF(moves); j++) {
            stood_still |= moves[j] == 0;
            least = moves[j] != 0 && moves[j] < least ? moves[j] : least;
        }
    }
    return stood_still && least != UINT64_MAX ? (double)least : 1;
}

struct sample sample_clock(clockid_t clock_id)
{
    struct bracket brackets[BRACKETS];
    size_t narrowest = 0;

    for (size_t i = 0; i < BRACKETS; i++) {
        const uint64_t before = host_counter();
        const int64_t ns = host_clock_ns(clock_id);
        brackets[i].width = host_counter() - before;
        brackets[i].before = before;
        brackets[i].ns = ns;
        if (brackets[i].width < brackets[narrowest].width)
            narrowest = i;
    }

    /* Average those nearly as narrow as the narrowest: a mean of points on a line is on it too. */
    const uint64_t origin = brackets[narrowest].before;
    const double step = step_cycles(brackets);
    const double widest = 1.25 * ((double)brackets[narrowest].width + step);
    double cycles = 0, ns = 0, width = 0, count = 0;
    for (size_t i = 0; i < BRACKETS; i++) {
        if ((double)brackets[i].width > widest)
            continue;
        cycles += (double)(int64_t)(brackets[i].before - origin) + (double)brackets[i].width / 2;
        ns += (double)(brackets[i].ns - brackets[narrowest].ns);
        width += (double)brackets[i].width;
        count++;
    }
    const double whole_cycles = floor(cycles / count);
    return (struct sample){
        .counter = origin + (uint64_t)(int64_t)whole_cycles,
        .ns = brackets[narrowest].ns + llround(ns / count),
        .fraction_cycles = cycles / count - whole_cycles,
        .uncertainty_cycles = (width / count + step) / 2,
        .step_cycles = step,
    };
}

bool sample_is_usable(const struct sample *sample, double *usual_cycles)
{
    if (*usual_cycles > 0 && sample->uncertainty_cycles > WIDEST_SAMPLE * *usual_cycles) {
        *usual_cycles *= 2;
        return false;
    }
    *usual_cycles = sample->uncertainty_cycles;
    return true;
}

/* Keeps *offset_ns if the kernel's clocks are consistent with it. False if interrupted. */
static bool sample_offset(enum fastclock_clock clock, int64_t *offset_ns)
{
    int64_t least_ns = INT64_MIN, most_ns = INT64_MAX;

    for (int attempt = 0; attempt < OFFSET_TRIES; attempt++) {
        const int64_t before_ns = host_clock_ns(CLOCK_MONOTONIC);
        const int64_t clock_ns = host_clock_ns(kernel_clock_id(clock));
        least_ns = later_of(least_ns, clock_ns - host_clock_ns(CLOCK_MONOTONIC));
        most_ns = earlier_of(most_ns, clock_ns - before_ns);
        if (attempt > 0 && most_ns - least_ns < WIDEST_OFFSET_BRACKET_NS &&
            least_ns - OFFSET_TOLERANCE_NS <= *offset_ns &&
            *offset_ns <= most_ns + OFFSET_TOLERANCE_NS)
            return true;
    }
    *offset_ns = least_ns + (most_ns - least_ns) / 2;
    return least_ns <= most_ns && most_ns - least_ns < WIDEST_OFFSET_BRACKET_NS;
}

bool sample_offsets(int64_t offset_ns[FASTCLOCK_CLOCKS])
{
    int64_t realtime_ns, again_ns;
    int64_t boottime_ns = offset_ns[FASTCLOCK_BOOTTIME];
    int64_t tai_ns = offset_ns[FASTCLOCK_TAI];

    if (!exact_realtime_offset(host_clock_ns, &realtime_ns) ||
        !sample_offset(FASTCLOCK_BOOTTIME, &boottime_ns) ||
        !sample_offset(FASTCLOCK_TAI, &tai_ns) ||
        !exact_realtime_offset(host_clock_ns, &again_ns) || again_ns != realtime_ns)
        return false;

    /* TAI is a whole number of seconds from realtime, which makes it exact too. */
    const int64_t leap_seconds = llround((double)(tai_ns - realtime_ns) / (double)NS_PER_S);
    offset_ns[FASTCLOCK_MONOTONIC] = 0;
    offset_ns[FASTCLOCK_REALTIME] = realtime_ns;
    offset_ns[FASTCLOCK_BOOTTIME] = boottime_ns;
    offset_ns[FASTCLOCK_TAI] = realtime_ns + leap_seconds * NS_PER_S;
    return true;
}
