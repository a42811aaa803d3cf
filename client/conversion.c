/* The public calls that use the daemon's history: to convert counter values, and to save it as
 * calibration under this host's name. */
#include <sys/utsname.h>

#include "client/calibration/saver.h"
#include "client/convert/convert.h"
#include "common/sanitizer.h"
#include "process.h"

size_t fastclock_counter_to_realtime(const uint64_t *counters, int64_t *ns, size_t count)
{
    mark_as_written(ns, count * sizeof *ns);
    return fastclock_reader_convert(own, FASTCLOCK_REALTIME, counters, ns, count);
}

size_t fastclock_counter_to_monotonic(const uint64_t *counters, int64_t *ns, size_t count)
{
    mark_as_written(ns, count * sizeof *ns);
    return fastclock_reader_convert(own, FASTCLOCK_MONOTONIC, counters, ns, count);
}

int64_t fastclock_counter_elapsed_ns(uint64_t start, uint64_t end)
{
    int64_t ns[2];

    if (fastclock_counter_to_monotonic((const uint64_t[]){start, end}, ns, 2) != 2)
        return FASTCLOCK_UNKNOWN_NS;
    return ns_minus(ns[1], ns[0]);
}

int64_t fastclock_missed_conversion(struct fastclock_converter *converter,
                                    enum fastclock_clock clock, uint64_t counter)
{
    if (clock != FASTCLOCK_MONOTONIC && clock != FASTCLOCK_REALTIME)
        return FASTCLOCK_UNKNOWN_NS;
    return fastclock_reader_convert_one(own, converter, clock, counter);
}

size_t fastclock_save_calibration(struct fastclock_saver *saver,
                                  unsigned char block[FASTCLOCK_BLOCK_BYTES])
{
    struct utsname names;

    const size_t bytes =
        fastclock_reader_save(own, saver, uname(&names) == 0 ? names.nodename : "", block);

    mark_as_written(block, bytes);
    return bytes;
}
