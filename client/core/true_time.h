/* True time after the inline read has missed, and the wait for it to pass a given time. */
#ifndef FASTCLOCK_CLIENT_CORE_TRUE_TIME_H
#define FASTCLOCK_CLIENT_CORE_TRUE_TIME_H

#include "reader.h"

enum fastclock_sync fastclock_reader_true_time(struct reader *reader,
                                               struct fastclock_interval *interval);
bool fastclock_reader_wait_until_past(struct reader *reader, int64_t realtime_ns,
                                      int64_t timeout_ns);

#endif
