/* What a source of true time tells the estimator. Every source keeps four rules.
 *
 * 1. It gives a sample only if the time daemon used it. One that the daemon merely finds usable
 * may narrow the interval, but not move it.
 *
 * 2. It dates each sample once, when it first sees it. To work it out again later, from the
 * present realtime, would let in whatever has been done to the clock since. It may repeat that
 * measurement in later reports.
 *
 * 3. If the sample states no error, it says so, and then only SourceError= can give an interval.
 *
 * 4. If it may yet take a sample back, it marks that as provisional. Such a sample counts only for
 * as long as each of its reports repeats it. */
#ifndef FASTCLOCK_DAEMON_UTC_MEASUREMENT_H
#define FASTCLOCK_DAEMON_UTC_MEASUREMENT_H

#include <math.h>
#include <stdlib.h>

#include "common/offsets.h"
#include "host/host.h"

/* The kernel's own limit: nothing that is further from UTC than this counts as synchronised. */
#define LARGEST_ERROR_NS (UNSYNCHRONISED_ERROR_US * NS_PER_US)
/* The kernel's own assumption: no oscillator is further than this from its nominal rate. */
#define NOMINAL_TOLERANCE 500e-6

enum source_error_use {
    SOURCE_ERROR_UNUSED, /* the error reaches all the way to UTC */
    SOURCE_ERROR_ADDED,  /* it may leave something out, which SourceError= covers if it is set */
    SOURCE_ERROR_NEEDED  /* it leaves out the time daemon's source altogether */
};

/* At `raw_ns` of CLOCK_MONOTONIC_RAW, UTC was within `error_ns` of `utc_ns`.
 *
 * A time daemon's sample may be older than that. It has then been carried forward for up to
 * `age_ns` as if UTC ran 1 + `rate` times as fast as raw, and the estimator adds that error. */
struct measurement {
    int64_t raw_ns;
    int64_t utc_ns;
    int64_t error_ns;
    int64_t age_ns;
    double rate;
    int64_t taken_after_ns; /* raw: the sample is no older than this */
    enum source_error_use source_error;
    bool only_narrows;     /* it counts only where it agrees with what is known already */
    bool only_contradicts; /* its error may be larger, so it counts only where it disagrees */
    bool is_provisional;
};

/* NTP's leap indicator. */
enum {
    LEAP_INSERT = 1,
    LEAP_DELETE = 2,
    LEAP_UNSYNCHRONISED = 3
};

static inline bool announces_leap(uint32_t indicator)
{
    return indicator == LEAP_INSERT || indicator == LEAP_DELETE;
}

#define MOST_MEASUREMENTS 16

#define MOST_PTP4LS 4

/* The table of sources. Its first rows are the ptp4ls. */
enum {
    PHC_ROW = MOST_PTP4LS,
    CHRONY_ROW,
    TIMESYNCD_ROW,
    KERNEL_ROW,
    SOURCE_ROWS
};

static inline enum fastclock_time_source source_of_row(size_t row)
{
    return row == PHC_ROW         ? FASTCLOCK_TIME_SOURCE_PHC
           : row == CHRONY_ROW    ? FASTCLOCK_TIME_SOURCE_CHRONY
           : row == TIMESYNCD_ROW ? FASTCLOCK_TIME_SOURCE_TIMESYNCD
           : row == KERNEL_ROW    ? FASTCLOCK_TIME_SOURCE_KERNEL
                                  : FASTCLOCK_TIME_SOURCE_PTP4L;
}

/* The outcome of asking once. */
struct source_report {
    size_t row; /* SOURCE_ROWS if this only says that no source has answered */
    enum fastclock_time_source source;
    enum fastclock_doubt trouble; /* why the source can give no measurement, if it knows */
    bool is_in_touch;             /* the time daemon is hearing from its own sources */
    bool states_no_error;         /* what it follows needs SourceError= */
    bool rests_on_past_samples;   /* a measurement is a daemon's conclusion, and not one sample */
    bool is_leap_announced;
    bool sees_pauses; /* its samples are so frequent that the next would show a guest's pause */
    int64_t raw_ns;
    int64_t realtime_offset_ns;   /* realtime minus monotonic, which a later step changes */
    int64_t grace_ns;             /* how long it counts as in touch afterwards; 0 for NTP's usual */
    int64_t unconfirmed_since_ns; /* raw: if it has provisional samples, the last that is not */
    struct fastclock_reference reference;
    size_t count;
    struct measurement measurements[MOST_MEASUREMENTS];
};

/* A report from each source that is there, or else one that says that none is. */
struct source_reports {
    size_t count;
    struct source_report each[SOURCE_ROWS];
    unsigned unwanted_rows; /* a bit for each that TimeSource= keeps out */
};

/* The kernel's clocks, read together. */
struct clock_reading {
    int64_t raw_ns;
    int64_t realtime_ns;
    int64_t realtime_offset_ns;
    int64_t blur_ns; /* how far realtime may have moved since raw was read */
};

/* A step in the middle leaves an offset that is not the published one, so the result is unused. */
static inline struct clock_reading read_clocks(void)
{
    struct clock_reading now = {.raw_ns = host_clock_ns(CLOCK_MONOTONIC_RAW)};

    exact_realtime_offset(host_clock_ns, &now.realtime_offset_ns);
    now.realtime_ns = host_clock_ns(CLOCK_MONOTONIC) + now.realtime_offset_ns;
    /* Doubled, since realtime may run faster than the raw clock while it is slewed. */
    now.blur_ns = 2 * (host_clock_ns(CLOCK_MONOTONIC_RAW) - now.raw_ns);
    return now;
}

static inline struct source_report empty_report(enum fastclock_time_source source,
                                                const struct clock_reading *now)
{
    return (struct source_report){
        .source = source, .raw_ns = now->raw_ns, .realtime_offset_ns = now->realtime_offset_ns};
}

/* Begins a source's next report in place of its last. What that said of the source itself, such as
 * its trouble, stands until the source says otherwise. */
static inline void restart_report(struct source_report *report, const struct clock_reading *now)
{
    report->raw_ns = now->raw_ns;
    report->realtime_offset_ns = now->realtime_offset_ns;
    report->count = 0;
}

/* How far a clock that has moved by `moved_ns` in `raw_ns` is from having run 1 + `rate` times as
 * fast as raw. It stops at an error that no caller accepts. */
static inline int64_t strayed_ns(double moved_ns, int64_t raw_ns, double rate)
{
    return (int64_t)ceil(fmin(fabs(moved_ns - (double)raw_ns * (1 + rate)), LARGEST_ERROR_NS));
}

/* The kernel takes each second's share, at most a quarter, off its offset before it slews that.
 * adjtime(3) slews 500 µs a second. */
static inline int64_t still_to_slew_ns(const struct time_daemon_state *kernel)
{
    return llabs(kernel->offset_ns) * 4 / 3 + llabs(kernel->adjtime_ns) +
           (kernel->adjtime_ns != 0 ? 500 * NS_PER_US : 0);
}

#endif
