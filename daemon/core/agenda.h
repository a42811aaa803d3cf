/* The publishing thread's work between two waits: take orders, publish, tick. It reaches the
 * machine only through those calls of host.h that never block. */
#ifndef FASTCLOCKD_AGENDA_H
#define FASTCLOCKD_AGENDA_H

#include "bound.h"

/* All that the publishing thread is told. Whatever could block has been done beforehand. */
struct orders {
    struct fastclock_segment *segment; /* null while there is none */
    uint32_t history_capacity;         /* the file has room for this many records */
    int32_t pid;
    uint32_t tick_owner; /* the thread at whose death the kernel frees the coarse line, or 0 */
    int64_t tick_ns;     /* 0 for no tick */
    bool can_tick;       /* not on a kernel whose fine clock is no finer than its coarse one */
    int64_t longest_epoch_ns;
    struct truth_settings truth;
    struct fitness fitness;
    uint64_t jumps_judged; /* the verdict dates from after this many counter jumps */
};

/* Starts as zeros. */
struct agenda {
    struct orders orders;
    struct keeper keeper;
    struct truth truth;
    uint64_t jumps;
    int64_t keeper_due_ns; /* monotonic */
    int64_t tick_due_ns;
};

/* Afterwards, a segment that only the earlier orders named is no longer used. */
void agenda_take_orders(struct agenda *agenda, const struct orders *orders);

/* Does all that is due, and returns the monotonic time at which more will be. */
int64_t agenda_work(struct agenda *agenda, bool stepped, struct keeper_events *events);

/* Whether clients are fast, or the verdict says that they will not be. */
bool agenda_is_settled(const struct agenda *agenda);

#endif
