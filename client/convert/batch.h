/* The batch's inner loops, for regular records: those of the present length, with no step. */
#ifndef FASTCLOCK_CLIENT_CONVERT_BATCH_H
#define FASTCLOCK_CLIENT_CONVERT_BATCH_H

#include "history.h"

/* Converts until a value has no regular record, and returns how many. */
size_t fastclock_convert_regular(const struct history *history, enum fastclock_clock clock,
                                 const uint64_t *counters, int64_t *ns, size_t count);

#endif
