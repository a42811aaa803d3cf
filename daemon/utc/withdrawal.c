#include "withdrawal.h"

/* The samples of an interval that is contradicted so soon may all have had the same fault. */
#define YOUNG_NS (300 * NS_PER_S)
/* A source that drifts slowly agrees with itself, and shows only against another. Nothing says when
 * that began, so this goes back as far as the samples that its interval still rests on. */
#define DISPUTED_NS NS_PER_HOUR

static void take_back(struct standing *standing, size_t row, struct withdrawal *withdrawal)
{
    if (standing->unconfirmed_since_ns[row] != 0)
        withdraw_since(withdrawal, standing->unconfirmed_since_ns[row],
                       FASTCLOCK_DOUBT_UNCONFIRMED);
    standing->unconfirmed_since_ns[row] = 0;
}

void standing_take_reports(struct standing *standing, const struct source_reports *reports,
                           const struct contradiction *contradiction, int64_t raw_ns,
                           struct withdrawal *withdrawal)
{
    int64_t unconfirmed_since_ns[SOURCE_ROWS + 1] = {0};

    for (size_t row = 0; row < SOURCE_ROWS; row++) {
        const int64_t began_ns = standing->began_ns[row];
        if (!(contradiction->rows >> row & 1) || began_ns == 0)
            continue;
        withdraw_since(withdrawal,
                       raw_ns - began_ns < YOUNG_NS ? began_ns
                       : contradiction->is_of_one_source
                           ? later_of(standing->sampled_ns[row], began_ns)
                           : later_of(raw_ns - DISPUTED_NS, began_ns),
                       FASTCLOCK_DOUBT_CONTRADICTED);
    }
    for (size_t i = 0; i < reports->count; i++)
        unconfirmed_since_ns[reports->each[i].row] = reports->each[i].unconfirmed_since_ns;
    for (size_t row = 0; row < MOST_PTP4LS; row++) {
        if (unconfirmed_since_ns[row] == 0)
            take_back(standing, row, withdrawal);
        standing->unconfirmed_since_ns[row] = unconfirmed_since_ns[row];
    }
}

void standing_follow(struct standing *standing, const struct estimator *estimator, int64_t raw_ns,
                     struct withdrawal *withdrawal)
{
    for (size_t row = 0; row < SOURCE_ROWS; row++) {
        const bool has_interval = anchor_exists(&estimator->anchors[row]);

        /* An interval that is gone can no longer be contradicted, nor its samples confirmed. */
        if (row < MOST_PTP4LS && (!has_interval || raw_ns > estimator->provisional_until_ns)) {
            if (standing->began_ns[row] == 0)
                standing->unconfirmed_since_ns[row] = 0;
            take_back(standing, row, withdrawal);
        }
        if (!has_interval || standing->began_ns[row] == 0)
            standing->began_ns[row] = has_interval ? raw_ns : 0;
        standing->sampled_ns[row] = estimator->sources[row].confirmed.fix.raw_ns;
    }
}
