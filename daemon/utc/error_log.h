/* Keeps the segment's ring of errors: for each second of the wall clock, the most that any read
 * could have found realtime to be from UTC. */
#ifndef FASTCLOCK_DAEMON_UTC_ERROR_LOG_H
#define FASTCLOCK_DAEMON_UTC_ERROR_LOG_H

#include "common/error_ring.h"
#include "measurement.h"

#define REMEMBERED_STEPS 8

/* The wall clock's last steps, to find an earlier raw time on it. Starts as zeros. */
struct step_history {
    int64_t last_raw_ns, last_realtime_ns; /* for a successor, which takes its start for a step */
    struct past_step {
        int64_t raw_ns;
        int64_t realtime_ns;   /* the latest that it was before the step */
    } steps[REMEMBERED_STEPS]; /* the newest first */
};

/* Starts as zeros. */
struct error_log {
    struct clock_reading last;    /* at the last wake-up */
    struct fastclock_bound bound; /* that was published then */
    int64_t second;               /* of realtime: the one that is not yet in the ring */
    struct error_entry entry;     /* that second so far */
    uint32_t reference_number;
    char reference[sizeof((struct fastclock_reference){0}.name)];
};

/* Call it at each wake-up, once the bound is published. */
void error_log_note(struct error_log *log, struct fastclock_segment *segment,
                    struct step_history *history, bool was_stepped);

/* After that call: true time was given from this raw time on, but may have been wrong. */
void error_log_withdraw(struct error_log *log, struct fastclock_segment *segment,
                        const struct step_history *history, int64_t since_ns,
                        enum fastclock_doubt doubt);

#endif
