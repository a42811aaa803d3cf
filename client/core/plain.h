/* The batch's inner loops, for plain records: those of the present length, with no step. */
#ifndef FASTCLOCK_CORE_PLAIN_H
#define FASTCLOCK_CORE_PLAIN_H

#include "history.h"

/* Converts until a value has no plain record, and returns how many. */
size_t fastclock_convert_plain(const struct history *history, enum fastclock_clock clock,
                               const uint64_t *counters, int64_t *ns, size_t count);

#endif
