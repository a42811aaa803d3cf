/* The public calls that use this process's reader. */
#include "process.h"

#include "client/core/coarse.h"
#include "client/core/convert.h"
#include "client/core/fine.h"
#include "client/core/fork.h"
#include "client/core/look.h"
#include "client/core/snapshot.h"
#include "client/core/status.h"
#include "client/core/true_time.h"
#include "client/core/view.h"
#include "common/version.h"

struct fastclock_window fastclock_process_window;
struct fastclock_view fastclock_process_view;
struct reader fastclock_process_reader = {
    .window = &fastclock_process_window,
    .view = &fastclock_process_view,
#ifdef LOOK_ONLY_WHEN_TOLD
    .never_look = true,
#endif
};

int64_t fastclock_missed_ns(enum fastclock_clock clock)
{
    if (FASTCLOCK_UNLIKELY((unsigned)clock >= FASTCLOCK_CLOCKS))
        return FASTCLOCK_UNKNOWN_NS;
    return reader_ns(own, &fastclock_process_window, clock);
}

int64_t fastclock_missed_realtime_coarse_ns(void)
{
    return reader_coarse_ns(own, &fastclock_process_window, FASTCLOCK_REALTIME);
}

int64_t fastclock_missed_monotonic_coarse_ns(void)
{
    return reader_coarse_ns(own, &fastclock_process_window, FASTCLOCK_MONOTONIC);
}

enum fastclock_sync fastclock_missed_true_time(struct fastclock_interval *interval)
{
    return fastclock_reader_true_time(own, interval);
}

bool fastclock_wait_until_past(int64_t realtime_ns, int64_t timeout_ns)
{
    return fastclock_reader_wait_until_past(own, realtime_ns, timeout_ns);
}

int64_t fastclock_slow_ns(enum fastclock_clock clock)
{
    const int64_t ns = fastclock_missed_ns(clock);

    if (load_gate(own) & GATE_RING)
        fastclock_open_view(own);
    return ns;
}

int64_t fastclock_slow_coarse_ns(enum fastclock_clock clock)
{
    if (clock != FASTCLOCK_MONOTONIC && clock != FASTCLOCK_REALTIME)
        return FASTCLOCK_UNKNOWN_NS;

    const int64_t ns = reader_coarse_ns(own, &fastclock_process_window, clock);
    if (load_gate(own) & FASTCLOCK_GATE_TICK)
        fastclock_open_view(own);
    return ns;
}

void fastclock_snapshot_init(struct fastclock_snapshot *snapshot)
{
    *snapshot = (struct fastclock_snapshot){0};
    fastclock_snapshot_refresh(snapshot);
}

void fastclock_snapshot_refresh(struct fastclock_snapshot *snapshot)
{
    fastclock_reader_refresh(own, snapshot);
}

size_t fastclock_counter_to_realtime(const uint64_t *counters, int64_t *ns, size_t count)
{
    return fastclock_reader_convert(own, FASTCLOCK_REALTIME, counters, ns, count);
}

size_t fastclock_counter_to_monotonic(const uint64_t *counters, int64_t *ns, size_t count)
{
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
    return status->source;
}

enum fastclock_reason fastclock_attach(unsigned flags)
{
    if (flags & FASTCLOCK_ATTACH_NO_RETRY || FASTCLOCK_LOAD(own->never_look))
        fastclock_look_for_good(own);
    else
        fastclock_look(own);

    const enum fastclock_reason reason = fastclock_reader_reason(own);
    return flags & ~FASTCLOCK_ATTACH_NO_RETRY ? FASTCLOCK_REASON_UNKNOWN_FLAG : reason;
}

const char *fastclock_version(void)
{
    return FASTCLOCK_VERSION;
}

void fastclock_process_before_fork(void)
{
    fastclock_before_fork(own);
}

void fastclock_process_after_fork(void)
{
    fastclock_after_fork(own);
}
