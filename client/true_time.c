/* The public calls for true time. */
#include "client/core/true_time.h"
#include "common/sanitizer.h"
#include "process.h"

enum fastclock_sync fastclock_missed_true_time(struct fastclock_interval *interval)
{
    mark_as_written(interval, sizeof *interval);
    return fastclock_reader_true_time(own, interval);
}

bool fastclock_wait_until_past(int64_t realtime_ns, int64_t timeout_ns)
{
    return fastclock_reader_wait_until_past(own, realtime_ns, timeout_ns);
}
