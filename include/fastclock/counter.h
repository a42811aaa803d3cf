/* An architecture supplies FASTCLOCK_HAS_COUNTER, its largest page, a plain and an ordered read of
 * its counter, and a barrier that later instructions wait behind. */
#ifndef FASTCLOCK_COUNTER_H
#define FASTCLOCK_COUNTER_H

#include <stdint.h>

#include "compiler.h"

#if defined(__x86_64__) && defined(__LP64__)
#include "arch/x86_64.h"
#elif defined(__AARCH64EL__) && defined(__LP64__)
#include "arch/aarch64.h"
#else
#include "arch/generic.h"
#endif

#endif
