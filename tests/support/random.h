/* Seeded random numbers. */
#ifndef FASTCLOCK_TESTS_RANDOM_H
#define FASTCLOCK_TESTS_RANDOM_H

#include <stdint.h>

/* xorshift64: `state` starts as the seed, which must not be 0. */
static inline uint64_t random_next(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}

static inline int64_t random_between(uint64_t *state, int64_t least, int64_t most)
{
    return least + (int64_t)((random_next(state) >> 1) % (uint64_t)(most - least + 1));
}

#endif
