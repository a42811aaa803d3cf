/* Counter values recorded earlier, to realtime or monotonic, through the segment's history. */
#ifndef FASTCLOCK_CLIENT_CONVERT_CONVERT_H
#define FASTCLOCK_CLIENT_CONVERT_CONVERT_H

#include "client/core/reader.h"

size_t fastclock_reader_convert(struct reader *reader, enum fastclock_clock clock,
                                const uint64_t *counters, int64_t *ns, size_t count);

/* Converts one value, and leaves its stretch in the converter. */
int64_t fastclock_reader_convert_one(struct reader *reader, struct fastclock_converter *converter,
                                     enum fastclock_clock clock, uint64_t counter);

#endif
