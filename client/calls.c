/* The public calls that are not reads of the kernel's time: snapshots, true time, and which
 * source a process reads and why. They are apart from process.c so that a static program which
 * only reads does not carry them. */
#include "client/core/attach.h"
#include "client/core/reader.h"
#include "common/sanitizer.h"
#include "process.h"

void fastclock_snapshot_init(struct fastclock_snapshot *snapshot)
{
    *snapshot = (struct fastclock_snapshot){0};
    mark_as_written(snapshot, sizeof *snapshot);
    fastclock_snapshot_refresh(snapshot);
}

void fastclock_snapshot_refresh(struct fastclock_snapshot *snapshot)
{
    fastclock_reader_refresh(own, snapshot);
}

enum fastclock_sync fastclock_missed_true_time(struct fastclock_interval *interval)
{
    mark_as_written(interval, sizeof *interval);
    return fastclock_reader_true_time(own, interval);
}

bool fastclock_wait_until_past(int64_t realtime_ns, int64_t timeout_ns)
{
    return fastclock_reader_wait_until_past(own, realtime_ns, timeout_ns);
}

static bool inline_read_hits(void)
{
    int64_t ns;

    return fastclock_window_read(&fastclock_process_window, FASTCLOCK_MONOTONIC, false, &ns, NULL);
}

bool fastclock_is_fast(void)
{
    if (inline_read_hits())
        return true;
    fastclock_missed_ns(FASTCLOCK_MONOTONIC);
    return inline_read_hits();
}

enum fastclock_source fastclock_status(struct fastclock_status_info *status)
{
    fastclock_reader_status(own, status);
    mark_as_written(status, sizeof *status);
    return status->source;
}

enum fastclock_reason fastclock_attach(unsigned flags)
{
    if (flags & FASTCLOCK_ATTACH_NO_RETRY || FASTCLOCK_LOAD(own->no_retry))
        fastclock_attach_last_time(own);
    else
        fastclock_try_attach(own);

    const enum fastclock_reason reason = fastclock_reader_reason(own);
    return flags & ~FASTCLOCK_ATTACH_NO_RETRY ? FASTCLOCK_REASON_UNKNOWN_FLAG : reason;
}

const char *fastclock_version(void)
{
    return FASTCLOCK_VERSION;
}
