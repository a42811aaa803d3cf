/* Epochs into one block: each exactly, or as few straight lines as stay within a tolerance. */
#ifndef FASTCLOCK_CLIENT_CALIBRATION_ENCODER_H
#define FASTCLOCK_CLIENT_CALIBRATION_ENCODER_H

#include "block.h"

struct encoder {
    struct block_head head;
    uint8_t *bytes, *place;
    size_t epochs;
    int64_t next_ns; /* where a reader of the entries so far begins its next epoch */
    uint64_t mult;   /* of that reader's last epoch */

    /* The epochs that wait to become one line, which begins at next_ns. */
    size_t waiting;
    int64_t waiting_ns;
    uint64_t waiting_mult;          /* of the first */
    double least_slope, most_slope; /* nanoseconds an epoch that stay near every edge so far */
};

/* The head needs all but its length and its end. */
void fastclock_encoder_start(struct encoder *encoder, const struct block_head *head,
                             uint8_t *bytes);

/* The epoch after the last. False, with nothing added, if the block is full. */
bool fastclock_encoder_add(struct encoder *encoder, int64_t monotonic_ns, uint64_t mult);

/* Returns the block's length. `end` lies in the last epoch, or at its end. */
size_t fastclock_encoder_finish(struct encoder *encoder, uint64_t end);

#endif
