/* A reader that checks the promises against the real kernel and against other readers. */
#ifndef FASTCLOCK_TESTS_WITNESS_H
#define FASTCLOCK_TESTS_WITNESS_H

#include "common/ns.h"

#define MOST_WITNESSES 1000

struct witness {
    int64_t reads, fast_reads;
    int64_t steps_back;   /* behind its own last read, or one that another had finished */
    int64_t beyond_bound; /* further from the kernel than fastclock_status said */
    int64_t worst_ns;     /* the furthest that a read lay outside the kernel's times round it */
    int64_t latest_ns;
    int64_t latest_coarse_ns;
    int64_t bound_ns;
    int64_t bursts;
    bool attached;
} __attribute__((aligned(64)));

/* In memory that forked processes share. */
struct court {
    int64_t latest_ns;
    int called; /* how many of the witnesses are in use */
    bool adjourned;
    /* Agreement between processes is promised on one segment only. Whoever deletes it makes this
     * odd beforehand, and even again once every witness has had time to move. */
    int64_t changeovers;
    struct witness witnesses[MOST_WITNESSES];
};

struct court *court_open(void);
/* Starts `count` more. Each process reads in bursts, sleeping `pause_ms` between them, until the
 * court adjourns. */
void court_call(struct court *court, int count, int64_t pause_ms, pid_t *pids);
/* Waits for them, and returns their totals. One that crashed counts as a step back. */
struct witness court_adjourn(struct court *court, int count, const pid_t *pids);

void witness_burst(struct court *court, struct witness *witness);

#endif
