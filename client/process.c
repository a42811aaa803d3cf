/* The one reader of this process, and the public calls that use it. */
#include <pthread.h>

#include "client/core/reader.h"

struct fastclock_view fastclock_process_view;
struct reader fastclock_process_reader = {
    .view = &fastclock_process_view,
#ifdef LOOK_ONLY_WHEN_TOLD
    .never_look = true,
#endif
};

int64_t fastclock_slow_ns(enum fastclock_clock clock)
{
    return reader_ns(&fastclock_process_reader, clock);
}

int64_t fastclock_slow_coarse_ns(enum fastclock_clock clock)
{
    return fastclock_reader_coarse_ns(&fastclock_process_reader, clock);
}

void fastclock_snapshot_init(struct fastclock_snapshot *snapshot)
{
    *snapshot = (struct fastclock_snapshot){0};
    fastclock_snapshot_refresh(snapshot);
}

void fastclock_snapshot_refresh(struct fastclock_snapshot *snapshot)
{
    fastclock_reader_refresh(&fastclock_process_reader, snapshot);
}

size_t fastclock_counter_to_realtime(const uint64_t *counters, int64_t *ns, size_t count)
{
    return fastclock_reader_convert(&fastclock_process_reader, counters, ns, count);
}

bool fastclock_is_fast(void)
{
    int64_t ns;

    if (fastclock_try_read(FASTCLOCK_MONOTONIC, false, &ns, NULL))
        return true;
    fastclock_slow_ns(FASTCLOCK_MONOTONIC);
    return fastclock_try_read(FASTCLOCK_MONOTONIC, false, &ns, NULL);
}

enum fastclock_source fastclock_status(struct fastclock_status_info *status)
{
    fastclock_reader_status(&fastclock_process_reader, status);
    return status->source;
}

enum fastclock_reason fastclock_attach(unsigned flags)
{
    struct reader *reader = &fastclock_process_reader;

    if (flags & FASTCLOCK_ATTACH_NO_RETRY)
        FASTCLOCK_STORE(reader->never_look, true);
    FASTCLOCK_STORE(reader->looked_ns, system_clock_ns(CLOCK_MONOTONIC));
    fastclock_look(reader);
    return fastclock_reader_reason(reader);
}

/* A child can be born into a time namespace. Its clocks are then its own: they stand at other
 * distances from each other than the segment's do. */
static void recheck_in_child(void)
{
    struct reader *reader = &fastclock_process_reader;
    const struct membership member = fastclock_membership(reader);

    if (member.joined_at_ns != NOT_JOINED && !fastclock_offsets_agree(member.mapping->segment))
        fastclock_leave(reader);
}

/* Here, since a first read in a signal handler could not call pthread_atfork. */
__attribute__((constructor)) static void watch_forks(void)
{
    if (FASTCLOCK_HAS_COUNTER)
        pthread_atfork(NULL, NULL, recheck_in_child);
}
