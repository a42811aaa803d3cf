/* The files of the UTC log, as `record` writes them: one for each day, and only ever appended to.
 */
#ifndef FASTCLOCK_CTL_UTC_LOG_WRITER_H
#define FASTCLOCK_CTL_UTC_LOG_WRITER_H

#include "rows.h"

/* Starts as zeros, with the folder set. */
struct utc_log {
    const char *folder;
    int lock; /* the folder's descriptor */
    struct log_title title;
    struct row_gatherer gatherer;
    char references[REFERENCE_NUMBERS][UTC_LOG_NAME_BYTES];
    uint64_t reference_number;
    unsigned idle_looks; /* in a row, that found no new entry */
    int error;           /* of the last write */
    bool has_rows;
};

/* Makes the folder if need be. Says why if it fails. */
bool utc_log_open(struct utc_log *log);

/* Writes the rows that are complete; or with `is_last`, all. Returns 0 or an errno value. What
 * could not be written is tried again next time, for as long as the segment has it. */
int utc_log_follow(struct utc_log *log, const struct fastclock_segment *segment, bool is_last);

#endif
