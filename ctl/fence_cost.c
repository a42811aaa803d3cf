/* What an ordered read cost a program beyond a plain one, from the histogram that its threads have
 * filled. client/preload/fence_trial.h says how they measure it. */
#include <math.h>

#include "run.h"

/* The median is used only if it is known this well, with 95% confidence. */
#define WIDEST_MARGIN_NS 2.0
#define LEAST_PAIRS 100

/* The cost that has `rank` pairs below it, taking those in a bin to be spread evenly over it. */
static double cost_at_rank(const uint64_t histogram[FENCE_BINS], double rank)
{
    int bin = 0;

    for (; bin < FENCE_BINS - 1 && rank >= (double)histogram[bin]; bin++)
        rank -= (double)histogram[bin];
    return (bin - (FENCE_BINS + 1) / 2.0 + rank / (double)histogram[bin]) / FENCE_BINS_PER_NS;
}

bool fence_cost_in_program(const uint64_t histogram[FENCE_BINS], double *ns)
{
    double pairs = 0;

    for (int bin = 0; bin < FENCE_BINS; bin++)
        pairs += (double)histogram[bin];
    /* A median's rank is binomial, so two standard deviations of it are the root of the count. */
    const double middle = pairs / 2, low = middle - sqrt(pairs), high = middle + sqrt(pairs);
    if (pairs < LEAST_PAIRS || low < (double)histogram[0] ||
        high > pairs - (double)histogram[FENCE_BINS - 1])
        return false;
    *ns = cost_at_rank(histogram, middle);
    return cost_at_rank(histogram, high) - cost_at_rank(histogram, low) <= 2 * WIDEST_MARGIN_NS;
}
