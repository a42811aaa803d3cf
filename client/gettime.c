#include "gettime.h"

#include "client/core/reader.h"
#include "common/offsets.h"

/* Where the kernel's time stands, so does its answer: a faked one may not fit in nanoseconds. */
int fastclock_slow_gettime(enum fastclock_clock clock, struct timespec *time)
{
    struct reader *reader = &fastclock_process_reader;
    const uint64_t unchanged = FASTCLOCK_LOAD(reader->fine.fingerprint);
    struct reading reading;

    const int result = fastclock_system_gettime(kernel_clock_id(clock), time);
    if (result != 0 || fine_shortcut_holds(reader, unchanged, clock, timespec_ns(*time)))
        return result;
    fastclock_full_read(reader, clock, &reading);
    if (reading.membership.joined_at_ns != NOT_JOINED)
        split_ns(reading.ns, time);
    return 0;
}

int(fastclock_gettime)(int clock_id, struct timespec *time)
{
    enum fastclock_clock clock;

    if (FASTCLOCK_UNLIKELY(!time || !clock_for_id(clock_id, &clock)))
        return fastclock_system_gettime(clock_id, time);
    return serve_gettime(clock, true, time);
}
