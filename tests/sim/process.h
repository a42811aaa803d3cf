/* A simulated process, and the files that it can map, behind the client's system.h. */
#ifndef FASTCLOCK_SIM_PROCESS_H
#define FASTCLOCK_SIM_PROCESS_H

#include "client/core/reader.h"

struct process {
    struct fastclock_window window; /* first, so that a window leads to its process */
    struct reader reader;
    const struct fastclock_segment *window_file;
    int64_t namespace_ns[FASTCLOCK_CLOCKS]; /* what its kernel adds to each clock */
    int64_t faked_ns[FASTCLOCK_CLOCKS];     /* and what its libc adds to that */
};

/* What the process's libc gives for a clock. It takes no time. */
int64_t process_own_ns(const struct process *process, enum fastclock_clock clock);

void process_start(struct process *process);
/* Makes `child` a copy, and runs the real fork handlers. */
void process_fork(struct process *parent, struct process *child);

/* A window here is a copy, not a mapping. This brings it up to date, so every use of a process goes
 * through it, as does a frozen one's return. */
struct reader *process_reader(struct process *process);

/* The calls of <fastclock.h>. *hit says whether the inline read served it. */
int64_t process_ns(struct process *process, enum fastclock_clock clock, bool *hit);
int64_t process_coarse_ns(struct process *process, enum fastclock_clock clock, bool *hit);

#endif
