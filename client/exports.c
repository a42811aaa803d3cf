/* The header's inline calls, compiled once more as real symbols for other languages. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define FASTCLOCK_INLINE FASTCLOCK_EXPORT __attribute__((aligned(64)))
#include "fastclock.h"
#include "fastclock/format.h"
