/* Judges each second of the wall clock by all the rows that cover it. No system calls.
 *
 * It holds two days, since a row can withdraw time from the day before its own. So give it each
 * day's rows in turn, and close the earlier day before the next. */
#ifndef FASTCLOCK_CTL_AUDIT_TIMELINE_H
#define FASTCLOCK_CTL_AUDIT_TIMELINE_H

#include "ctl/utc_log/format.h"

/* Only the first passes. */
enum second_kind {
    WITHIN,
    OVER,
    UNKNOWN,
    UNRECORDED,
    SECOND_KINDS
};

enum row_state {
    ROW_KNOWN = 1,
    ROW_UNKNOWN = 2,
    ROW_WITHDRAWN = 4,
    ROW_DAMAGED = 8
};

/* Its source and its reason are numbers that the caller has given to their names. */
struct audit_row {
    int64_t start_s, seconds;
    enum row_state state;
    int64_t error_ns; /* 0 if it gives none */
    uint16_t source, reason;
};

struct second {
    int64_t error_ns;
    uint16_t source, reason;
    uint8_t states; /* of its rows */
};

/* Starts as zeros. */
struct timeline {
    struct second seconds[2 * DAY_S];
};

static inline struct second *second_at(struct timeline *timeline, int64_t second)
{
    return &timeline->seconds[second % (2 * DAY_S)];
}

/* The row is from the file of `day`. A second that the clock passed twice keeps the worse. */
static inline void timeline_add(struct timeline *timeline, int64_t day, const struct audit_row *row)
{
    const int64_t end_s = earlier_of(row->start_s + row->seconds, (day + 1) * DAY_S);

    for (int64_t at = later_of(row->start_s, later_of(day - 1, 0) * DAY_S); at < end_s; at++) {
        struct second *second = second_at(timeline, at);
        if (row->state <= ROW_UNKNOWN && row->error_ns >= second->error_ns) {
            second->error_ns = row->error_ns;
            second->source = row->source;
        }
        if (row->state > second->states)
            second->reason = row->reason;
        second->states |= (uint8_t)row->state;
    }
}

static inline void timeline_forget(struct timeline *timeline, int64_t day)
{
    memset(second_at(timeline, day * DAY_S), 0, DAY_S * sizeof *timeline->seconds);
}

/* A second that was partly known, and beyond the limit then, counts as over it. */
static inline enum second_kind kind_of(const struct second *second, int64_t limit_ns)
{
    if (second->states & ROW_DAMAGED || !(second->states & (ROW_KNOWN | ROW_UNKNOWN)))
        return UNRECORDED;
    if (second->states & ROW_WITHDRAWN)
        return UNKNOWN;
    return second->error_ns > limit_ns ? OVER : second->states & ROW_UNKNOWN ? UNKNOWN : WITHIN;
}

#endif
