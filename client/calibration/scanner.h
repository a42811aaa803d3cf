/* Finding whole blocks in a file or in memory, with a buffer of one size however long that is. */
#ifndef FASTCLOCK_CLIENT_CALIBRATION_SCANNER_H
#define FASTCLOCK_CLIENT_CALIBRATION_SCANNER_H

#include "block.h"

struct source {
    int descriptor; /* or -1, and then `bytes` */
    const uint8_t *bytes;
    uint64_t size;
};

/* Starts as zeros. */
struct scanner {
    struct block block; /* the last one found */
    uint64_t offset;    /* of that block */
    bool met_newer;
    bool met_broken; /* bytes that begin as a block does */
    int error;       /* of the last read that failed */

    int buffered_descriptor;
    uint64_t buffered_from;
    size_t buffered;
    uint8_t buffer[2 * FASTCLOCK_BLOCK_BYTES];
};

/* The first whole block that begins from `from` on, and before `before`. */
bool fastclock_next_block(struct scanner *scanner, const struct source *source, uint64_t from,
                          uint64_t before);

#endif
