/* One turn of the publishing thread's loop: all that it does between two waits. */
#ifndef FASTCLOCKD_TURN_H
#define FASTCLOCKD_TURN_H

#include "crew.h"

/* What the wait found, and what only the thread's surroundings know. */
struct waking {
    bool stepped;
    bool reload_asked;
    int cpu;
    bool uses_io_uring;
    uint64_t dropped_log_lines;
};

struct turn {
    int64_t due_ns; /* monotonic: when the next turn must come, at the latest */
    struct keeper_events events;
    bool has_news_for_steward;
};

struct turn take_turn(struct agenda *agenda, struct crew *crew, const struct waking *waking);

#endif
