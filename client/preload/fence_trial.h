/* Measuring, inside a program, what its plain reads save.
 *
 * That depends on the code round each call, by a factor of two and more, so no trial outside the
 * program can tell. Here a thread's plain reads are taken in stretches, and one stretch of each
 * pair gets ordered reads instead, which is always safe. The difference between the two stretches'
 * lengths is the cost of the fences, plus whatever else the program did. Chance picks which stretch
 * is ordered, so the rest is as often positive as negative, and the median of many differences is
 * the cost. */
#ifndef FASTCLOCK_PRELOAD_FENCE_TRIAL_H
#define FASTCLOCK_PRELOAD_FENCE_TRIAL_H

#include "common/call_counts.h"

/* Few enough that most stretches of a server have no sleep in them, and enough that the work
 * between two stretches touches only a small share of the calls. */
#define STRETCH_CALLS 16

/* One thread's. Starts as zeros. */
struct fence_trial {
    int calls_left;
    bool is_ordered; /* the present stretch */
    bool is_second;  /* of its pair */
    int64_t began_ns, first_length_ns;
    uint64_t random;
};

/* Begins the next stretch. If a pair has ended, gives its bin in the histogram; or else -1. */
static inline int fence_trial_turn(struct fence_trial *trial, int64_t now_ns)
{
    const int64_t length_ns = now_ns - trial->began_ns;
    int bin = -1;

    if (trial->is_second) {
        const int64_t extra_ns = trial->is_ordered ? length_ns - trial->first_length_ns
                                                   : trial->first_length_ns - length_ns;
        const int64_t ns_a_bin = STRETCH_CALLS / FENCE_BINS_PER_NS;
        const int64_t above_least_ns = extra_ns + (FENCE_BINS + 1) * ns_a_bin / 2;
        bin = (int)earlier_of(later_of(above_least_ns, 0) / ns_a_bin, FENCE_BINS - 1);
    }
    trial->is_second = !trial->is_second && trial->began_ns != 0;
    /* A linear congruential generator, with Knuth's multiplier. The time goes in too, so that
     * forked children part ways. */
    trial->random = (trial->random + (uint64_t)now_ns) * UINT64_C(6364136223846793005) + 1;
    trial->is_ordered = trial->is_second ? !trial->is_ordered : trial->random >> 63;
    trial->first_length_ns = length_ns;
    trial->began_ns = now_ns;
    trial->calls_left = STRETCH_CALLS;
    return bin;
}

#endif
