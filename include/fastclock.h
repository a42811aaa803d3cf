/* fastclock: the kernel's time at the cost of a counter read, the same in every process.
 *
 * Times are int64_t nanoseconds. No call needs set-up. With no daemon, every call answers from the
 * kernel's clock. Every call is safe in threads, in signal handlers and after fork, and none but
 * fastclock_gettime changes errno. See fastclock(3). */
#ifndef FASTCLOCK_H
#define FASTCLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "fastclock/convert.h"
#include "fastclock/read.h"

/* The version of this header; fastclock_version gives the library's. A test checks that every build
 * file and package says the same. */
#define FASTCLOCK_VERSION_MAJOR 0
#define FASTCLOCK_VERSION_MINOR 5
#define FASTCLOCK_VERSION_PATCH 0
#define FASTCLOCK_VERSION "0.5.0"

/* The library compiles this header once more with this redefined, which gives every inline call a
 * real symbol for other languages. */
#ifndef FASTCLOCK_INLINE
#define FASTCLOCK_INLINE FASTCLOCK_HELPER
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A plain read does not wait for the instructions before it. It can be a microsecond earlier than a
 * time that another thread has just handed over, or than the end of work that is waiting for
 * memory. An ordered read waits, as clock_gettime's does, and costs about twice as much.
 *
 * The wall clocks are plain, unless the name says ordered. The clocks that are there to be
 * subtracted are ordered, unless the name says plain. */

FASTCLOCK_INLINE int64_t fastclock_realtime_ns(void)
{
    return fastclock_read(FASTCLOCK_REALTIME, false);
}

FASTCLOCK_INLINE int64_t fastclock_tai_ns(void)
{
    return fastclock_read(FASTCLOCK_TAI, false);
}

FASTCLOCK_INLINE int64_t fastclock_monotonic_ns(void)
{
    return fastclock_read(FASTCLOCK_MONOTONIC, true);
}

FASTCLOCK_INLINE int64_t fastclock_boottime_ns(void)
{
    return fastclock_read(FASTCLOCK_BOOTTIME, true);
}

FASTCLOCK_INLINE int64_t fastclock_monotonic_plain_ns(void)
{
    return fastclock_read(FASTCLOCK_MONOTONIC, false);
}

FASTCLOCK_INLINE int64_t fastclock_boottime_plain_ns(void)
{
    return fastclock_read(FASTCLOCK_BOOTTIME, false);
}

FASTCLOCK_INLINE int64_t fastclock_realtime_ordered_ns(void)
{
    return fastclock_read(FASTCLOCK_REALTIME, true);
}

FASTCLOCK_INLINE int64_t fastclock_monotonic_ordered_ns(void)
{
    return fastclock_read(FASTCLOCK_MONOTONIC, true);
}

FASTCLOCK_INLINE int64_t fastclock_boottime_ordered_ns(void)
{
    return fastclock_read(FASTCLOCK_BOOTTIME, true);
}

FASTCLOCK_INLINE int64_t fastclock_tai_ordered_ns(void)
{
    return fastclock_read(FASTCLOCK_TAI, true);
}

/* A recent time: the daemon's coarse time if CoarseInterval= is set, or else the kernel's. */

FASTCLOCK_INLINE int64_t fastclock_realtime_coarse_ns(void)
{
    return fastclock_read_coarse(FASTCLOCK_REALTIME);
}

FASTCLOCK_INLINE int64_t fastclock_monotonic_coarse_ns(void)
{
    return fastclock_read_coarse(FASTCLOCK_MONOTONIC);
}

/* clock_gettime's contract, ordered, for any clock id. Those that we do not serve go to libc.
 * The id is a clockid_t, which strict C11 does not declare. */
FASTCLOCK_EXPORT int fastclock_gettime(int clock_id, struct timespec *time);
#if !FASTCLOCK_HAS_COUNTER && defined(CLOCK_REALTIME)
/* On a 32-bit machine the caller's time_t may not be the library's. */
#define fastclock_gettime(clock_id, time) clock_gettime(clock_id, time)
#endif

/* The earliest and the latest that UTC can be, at a moment within this call. It is ordered, and
 * never waits. When the state is unknown, the interval is 0 to INT64_MAX, so that its width and its
 * middle do not overflow. */
FASTCLOCK_INLINE enum fastclock_sync fastclock_true_time(struct fastclock_interval *interval)
{
    const enum fastclock_sync state =
        fastclock_window_true_time(&fastclock_process_window, interval);

    return FASTCLOCK_LIKELY(state != FASTCLOCK_SYNC_UNKNOWN) ? state
                                                             : fastclock_missed_true_time(interval);
}

/* A commit wait: true as soon as UTC is certainly later than `realtime_ns`, or false once
 * `timeout_ns` has passed. It sleeps, and waits out an unknown state; a signal does not end it. */
FASTCLOCK_EXPORT bool fastclock_wait_until_past(int64_t realtime_ns, int64_t timeout_ns);

/* A wall-clock start and a duration that clock steps do not touch, from two ordered reads. */
struct fastclock_span {
    int64_t start_realtime_ns;
    int64_t start_monotonic_ns;
    int64_t reserved[2];
};

FASTCLOCK_INLINE void fastclock_span_start(struct fastclock_span *span)
{
    int64_t realtime_ns, monotonic_ns;

    if (FASTCLOCK_UNLIKELY(!fastclock_window_read(&fastclock_process_window, FASTCLOCK_REALTIME,
                                                  true, &realtime_ns, &monotonic_ns))) {
        realtime_ns = fastclock_missed_ns(FASTCLOCK_REALTIME);
        monotonic_ns = fastclock_missed_ns(FASTCLOCK_MONOTONIC);
    }
    span->start_realtime_ns = realtime_ns;
    span->start_monotonic_ns = monotonic_ns;
}

FASTCLOCK_INLINE int64_t fastclock_span_elapsed_ns(const struct fastclock_span *span)
{
    return fastclock_read(FASTCLOCK_MONOTONIC, true) - span->start_monotonic_ns;
}

/* Returns the time elapsed, and starts the span again at that same instant. Stages that follow each
 * other then cost one read each, and add up to the whole exactly. */
FASTCLOCK_INLINE int64_t fastclock_span_lap(struct fastclock_span *span)
{
    const int64_t start_ns = span->start_monotonic_ns;

    fastclock_span_start(span);
    return span->start_monotonic_ns - start_ns;
}

/* A stopwatch: subtract two readings and convert. Both forms are ordered.
 *
 * A tick is a monotonic nanosecond, not a counter cycle. It costs the same, and it is the one unit
 * that stays true when the kernel slews, the counter is reset or the host changes under a guest. */

FASTCLOCK_INLINE int64_t fastclock_ticks(void)
{
    return fastclock_read(FASTCLOCK_MONOTONIC, true);
}

/* For a few instructions: it also keeps those after it from starting before the read. */
FASTCLOCK_INLINE int64_t fastclock_ticks_ordered(void)
{
    const int64_t ticks = fastclock_read(FASTCLOCK_MONOTONIC, true);

    fastclock_arch_order();
    return ticks;
}

/* Not for fastclock_counter's values, which are cycles: use fastclock_counter_elapsed_ns. */
FASTCLOCK_INLINE int64_t fastclock_ticks_to_ns(int64_t ticks)
{
    return ticks;
}

/* Add the result to fastclock_ticks, never to fastclock_counter: a tick is not a cycle, so such a
 * deadline would come at the wrong time. */
FASTCLOCK_INLINE int64_t fastclock_ns_to_ticks(int64_t ns)
{
    return ns;
}

/* One thread's private copy of the clock's parameters. It is no faster than the reads above.
 * Its error grows with its age, and it sees a step only when refreshed. It refreshes itself when
 * it is 0.5 s old. Its monotonic time never goes back, and its realtime only after a step. */
struct fastclock_snapshot {
    uint64_t cycle_last;
    uint64_t valid_cycles; /* 0 while the process is on the kernel's clock */
    uint64_t mult;
    int64_t base_ns;
    int64_t latest_ns;
    int64_t realtime_offset_ns;
    uint64_t reserved[2];
};

/* A snapshot filled with zeros needs no init. */
FASTCLOCK_EXPORT void fastclock_snapshot_init(struct fastclock_snapshot *snapshot);
FASTCLOCK_EXPORT void fastclock_snapshot_refresh(struct fastclock_snapshot *snapshot);

/* Not for programs: moves latest_ns up to the time at `counter`. False if the copy has run out. */
FASTCLOCK_HELPER bool fastclock_snapshot_advance(struct fastclock_snapshot *snapshot,
                                                 uint64_t counter)
{
    const uint64_t cycles = counter - snapshot->cycle_last;

    if (FASTCLOCK_UNLIKELY(cycles >= snapshot->valid_cycles))
        return false;
    const int64_t ns = fastclock_add(snapshot->base_ns, fastclock_scale(cycles, snapshot->mult));
    if (FASTCLOCK_LIKELY(ns > snapshot->latest_ns))
        snapshot->latest_ns = ns;
    return true;
}

/* Not for programs: the monotonic time at `counter`, which the caller has just read. */
FASTCLOCK_HELPER int64_t fastclock_snapshot_at(struct fastclock_snapshot *snapshot,
                                               uint64_t counter)
{
    if (FASTCLOCK_UNLIKELY(!fastclock_snapshot_advance(snapshot, counter)))
        fastclock_snapshot_refresh(snapshot);
    return snapshot->latest_ns;
}

FASTCLOCK_INLINE int64_t fastclock_snapshot_monotonic_ns(struct fastclock_snapshot *snapshot)
{
    uint64_t low;

    return fastclock_snapshot_at(snapshot, fastclock_arch_ordered_counter(&low));
}

FASTCLOCK_INLINE int64_t fastclock_snapshot_realtime_ns(struct fastclock_snapshot *snapshot)
{
    uint64_t low;
    const int64_t monotonic_ns = fastclock_snapshot_at(snapshot, fastclock_arch_counter(&low));

    return fastclock_add(monotonic_ns, FASTCLOCK_CAST(uint64_t, snapshot->realtime_offset_ns));
}

/* The raw counter, to record now and convert later. 0 on an architecture that has none. These are
 * cycles, not ticks: fastclock_counter_elapsed_ns gives the time between two, and a deadline needs
 * fastclock_ticks. */
FASTCLOCK_INLINE uint64_t fastclock_counter(void)
{
    uint64_t low;

    return fastclock_arch_counter(&low);
}

/* The same, not earlier than the instructions before it. */
FASTCLOCK_INLINE uint64_t fastclock_counter_ordered(void)
{
    uint64_t low;

    return fastclock_arch_ordered_counter(&low);
}

/* Stands for a counter value that is too old, had no daemon, or lies beyond the epochs that are
 * published. Those reach up to two epochs into the future, and a value there converts by the line
 * that a read will use unless the clock is stepped first. */
#define FASTCLOCK_UNKNOWN_NS INT64_MIN
/* Only a converter gives this. A later try can succeed, since the daemon has yet to publish the
 * value's epoch, or to fill in the gap that it lies in. If the daemon stays away, the value becomes
 * unknown once the history's length has passed. */
#define FASTCLOCK_PENDING_NS (INT64_MIN + 1)

/* Sets ns[i] to what fastclock_realtime_ns gave at counters[i], or to FASTCLOCK_UNKNOWN_NS.
 * Returns how many it converted. The arrays may be the same one. */
FASTCLOCK_EXPORT size_t fastclock_counter_to_realtime(const uint64_t *counters, int64_t *ns,
                                                      size_t count);
FASTCLOCK_EXPORT size_t fastclock_counter_to_monotonic(const uint64_t *counters, int64_t *ns,
                                                       size_t count);

/* The monotonic time from one counter value to another, or FASTCLOCK_UNKNOWN_NS. */
FASTCLOCK_EXPORT int64_t fastclock_counter_elapsed_ns(uint64_t start, uint64_t end);

/* One value at a time, fastest in time order. A struct fastclock_converter belongs to one thread,
 * and starts as zeros. These may give FASTCLOCK_PENDING_NS or FASTCLOCK_UNKNOWN_NS. */

FASTCLOCK_INLINE int64_t fastclock_convert_realtime_ns(struct fastclock_converter *converter,
                                                       uint64_t counter)
{
    return fastclock_convert(converter, FASTCLOCK_REALTIME, counter);
}

FASTCLOCK_INLINE int64_t fastclock_convert_monotonic_ns(struct fastclock_converter *converter,
                                                        uint64_t counter)
{
    return fastclock_convert(converter, FASTCLOCK_MONOTONIC, counter);
}

/* Whether a read now would come from the counter. */
FASTCLOCK_EXPORT bool fastclock_is_fast(void);

enum fastclock_source {
    FASTCLOCK_SOURCE_KERNEL,
    FASTCLOCK_SOURCE_COUNTER
};

/* Later releases may add reasons. */
enum fastclock_reason {
    FASTCLOCK_REASON_FAST,
    FASTCLOCK_REASON_DISABLED,
    FASTCLOCK_REASON_UNSUPPORTED,
    FASTCLOCK_REASON_SEGMENT_MISSING,
    FASTCLOCK_REASON_SEGMENT_UNREADABLE,
    FASTCLOCK_REASON_SEGMENT_NOT_A_FILE,
    FASTCLOCK_REASON_SEGMENT_SHORT,
    FASTCLOCK_REASON_SEGMENT_FOREIGN,
    FASTCLOCK_REASON_SEGMENT_NEWER,
    FASTCLOCK_REASON_SEGMENT_WRITABLE,
    FASTCLOCK_REASON_NO_RESOURCES,
    FASTCLOCK_REASON_CLOCKS_DISAGREE,
    FASTCLOCK_REASON_DAEMON_SILENT,
    FASTCLOCK_REASON_CALIBRATING,
    FASTCLOCK_REASON_COUNTER_OFF,
    FASTCLOCK_REASON_COUNTER_UNFIT,
    FASTCLOCK_REASON_TEST_CLOCK,
    FASTCLOCK_REASON_UNKNOWN_FLAG,
    FASTCLOCK_REASON_PROGRAM_CLOCK,
    FASTCLOCK_REASON_NO_RETRY
};

struct fastclock_status_info {
    enum fastclock_source source;
    enum fastclock_reason reason;
    /* Monotonic minus the kernel's, measured during the call. */
    int64_t distance_ns;
    /* The most that monotonic is from the kernel's. True during the call, whatever the kernel has
     * done; true afterwards while the kernel keeps its rate. */
    int64_t error_bound_ns;
    /* Counter cycles in one of the kernel's seconds; 0 on the kernel's clock. */
    uint64_t counter_hz;
    /* The daemon's verdict on the counter, in words; empty with no segment. */
    char detail[FASTCLOCK_REASON_BYTES];
    uint64_t reserved[12];
};

/* Fills `status` and returns its source. Takes about a microsecond. */
FASTCLOCK_EXPORT enum fastclock_source fastclock_status(struct fastclock_status_info *status);

/* A stable word for programs, such as "segment_missing", and a sentence for people. */
FASTCLOCK_EXPORT const char *fastclock_reason_name(enum fastclock_reason reason);
FASTCLOCK_EXPORT const char *fastclock_reason_text(enum fastclock_reason reason);

/* After this, no other call opens or maps a file. For a program about to forbid system calls. */
#define FASTCLOCK_ATTACH_NO_RETRY 1u

/* Looks for the segment now, even where a read would not. Returns 0 (FASTCLOCK_REASON_FAST) or why
 * reads are not fast. Given a flag that this library does not know, it obeys the others and returns
 * FASTCLOCK_REASON_UNKNOWN_FLAG. */
FASTCLOCK_EXPORT enum fastclock_reason fastclock_attach(unsigned flags);

/* The version of the library that is running, in the form of FASTCLOCK_VERSION. */
FASTCLOCK_EXPORT const char *fastclock_version(void);

#ifdef __cplusplus
}
#endif

#endif
