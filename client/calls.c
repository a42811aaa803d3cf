/* The public calls that say which source a process reads, and why. */
#include "client/core/attach.h"
#include "client/core/status.h"
#include "common/sanitizer.h"
#include "common/version.h"
#include "process.h"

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
