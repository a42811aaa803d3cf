/* Counter values recorded earlier, to realtime, through the segment's history. */
#ifndef FASTCLOCK_CORE_CONVERT_H
#define FASTCLOCK_CORE_CONVERT_H

#include "reader.h"

size_t fastclock_reader_convert(struct reader *reader, const uint64_t *counters, int64_t *ns,
                                size_t count);

#endif
