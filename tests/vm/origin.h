/* A true time that the guest's tests know. It runs along CLOCK_MONOTONIC_RAW, a little faster. It
 * passes through a suspend 2% faster than the kernel believes, so that the kernel's clock is wrong
 * afterwards. Every process maps one file, so a change reaches them all at once. */
#ifndef FASTCLOCK_TESTS_VM_ORIGIN_H
#define FASTCLOCK_TESTS_VM_ORIGIN_H

#include "common/ns.h"

struct origin {
    int64_t raw_ns, true_ns, suspended_ns;
    int64_t rate_ppm;
    int64_t leap_ns; /* a second is inserted there */
    int64_t liars;   /* this many of the servers are 5 s ahead of it */
    bool is_excused; /* intervals may be wrong just now */
};

/* Moved up to the present. */
struct origin origin_now(void);
void set_origin(struct origin origin);

static inline int64_t utc_of(struct origin origin)
{
    return origin.true_ns >= origin.leap_ns ? origin.true_ns - NS_PER_S : origin.true_ns;
}

/* Serves that time by NTP at each of these addresses, for ever. */
void serve_reference(char **addresses, uint64_t seed);

#endif
