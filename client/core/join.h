/* Whether the segment in the window describes this process's own clocks. */
#ifndef FASTCLOCK_CLIENT_CORE_JOIN_H
#define FASTCLOCK_CLIENT_CORE_JOIN_H

#include "state.h"

/* Moves on from WATCHING or FORKED, if the segment now gives the evidence for that. */
void fastclock_try_join(struct reader *reader);

/* The first clock whose offset in the segment is not this process's, or FASTCLOCK_CLOCKS. */
enum fastclock_clock fastclock_disagreeing_clock(const struct fastclock_segment *segment);

#endif
