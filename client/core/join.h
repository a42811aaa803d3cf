/* Whether the segment in the window describes this process's own clocks. */
#ifndef FASTCLOCK_CLIENT_CORE_JOIN_H
#define FASTCLOCK_CLIENT_CORE_JOIN_H

#include "state.h"

/* Moves on from WATCHING, if the segment now gives the evidence for that. */
void fastclock_try_join(struct reader *reader);

#endif
