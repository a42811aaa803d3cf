/* Gathers the seconds of the daemon's ring into the UTC log's rows. No system calls. */
#ifndef FASTCLOCK_CTL_UTC_LOG_ROWS_H
#define FASTCLOCK_CTL_UTC_LOG_ROWS_H

#include "common/error_ring.h"
#include "format.h"

/* A crash of the host loses the row that is being gathered, and the second that has not ended. */
#define LONGEST_ROW_S 14

struct log_row {
    int64_t start_s, seconds;
    bool is_withdrawal;
    struct error_entry worst;
    uint64_t position; /* how many of the ring's entries it and the rows before it cover */
};

/* False if the row could not be kept. It is then offered again. */
typedef bool row_sink(void *context, const struct log_row *row);

/* Starts as zeros. */
struct row_gatherer {
    uint64_t position;  /* of the next entry to take */
    struct log_row row; /* with no seconds if there is none */
    int64_t saved_s;    /* what rows that end early are paid from */
    bool has_started;
    int64_t known_until_s; /* no row that has been given is known beyond this */
};

/* The entries that a ring still has and can date. */
struct ring_view {
    uint64_t first_position;
    size_t count;
    struct error_entry entries[FASTCLOCK_ERROR_ENTRIES];
    int64_t places_s[FASTCLOCK_ERROR_ENTRIES + 1]; /* before each entry, and after the last */
};

void view_ring(const struct fastclock_error_ring *ring, struct ring_view *view);

/* Takes every new entry, and gives each row that is complete. False if the sink failed. */
bool gather_rows(struct row_gatherer *gatherer, const struct fastclock_error_ring *ring,
                 row_sink *sink, void *context);

/* Gives the row that is being gathered, as it is. */
bool end_row(struct row_gatherer *gatherer, row_sink *sink, void *context);

#endif
