/* Notices a counter that has jumped or changed its rate, as it does in a suspend or a migration.
 * It works on CLOCK_MONOTONIC_RAW, which no time daemon slews. No system calls. */
#ifndef FASTCLOCK_DAEMON_CORE_JUMP_DETECTOR_H
#define FASTCLOCK_DAEMON_CORE_JUMP_DETECTOR_H

#include "sampler.h"

/* Starts as zeros. */
struct jump_detector {
    struct sample last;
    double ns_per_cycle; /* the unslewed rate; 0 until two samples have given one */
    double rate_error;   /* as a fraction of it */
    bool confirmed;      /* a third sample has agreed with the rate */
};

/* True if the counter has jumped since the last sample. The detector then starts afresh. */
bool jump_detected(struct jump_detector *detector, const struct sample *raw);

#endif
