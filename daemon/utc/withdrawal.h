/* Which past intervals can no longer be trusted, once samples have been taken back or contradicted,
 * or a pause has been seen. */
#ifndef FASTCLOCK_DAEMON_UTC_WITHDRAWAL_H
#define FASTCLOCK_DAEMON_UTC_WITHDRAWAL_H

#include "estimator.h"

/* Zeros for none. */
struct withdrawal {
    int64_t since_ns; /* raw */
    enum fastclock_doubt doubt;
};

/* What the intervals that were given rest on. Starts as zeros. Its times are raw. */
struct standing {
    int64_t unconfirmed_since_ns[MOST_PTP4LS]; /* 0 while no provisional sample is in use */
    int64_t began_ns[SOURCE_ROWS];             /* each source's interval; 0 while it has none */
    int64_t sampled_ns[SOURCE_ROWS];           /* its last sample that was not provisional */
    int64_t known_at_ns;                       /* when true time was last known */
};

static inline void withdraw_since(struct withdrawal *withdrawal, int64_t since_ns,
                                  enum fastclock_doubt doubt)
{
    if (withdrawal->since_ns == 0 || since_ns < withdrawal->since_ns)
        *withdrawal = (struct withdrawal){later_of(since_ns, 1), doubt};
}

/* After the estimator has taken those reports. */
void standing_take_reports(struct standing *standing, const struct source_reports *reports,
                           const struct contradiction *contradiction, int64_t raw_ns,
                           struct withdrawal *withdrawal);

/* At each wake-up, after the estimator has given its interval. */
void standing_follow(struct standing *standing, const struct estimator *estimator, int64_t raw_ns,
                     struct withdrawal *withdrawal);

#endif
