/* Finds the whole blocks in files or in memory, and keeps what one pass over them found: runs,
 * damage, and where blocks lie in order. It keeps nothing for each block, and its buffer has one
 * size, so a longer file takes no more memory. */
#ifndef FASTCLOCK_CLIENT_CALIBRATION_INDEX_H
#define FASTCLOCK_CLIENT_CALIBRATION_INDEX_H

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

/* Blocks of one run that follow each other in a source, in the counter's order and with no hole. */
struct extent {
    size_t source, run;          /* indexes */
    uint64_t offset, end_offset; /* in the source */
    uint64_t first, end;         /* counter values */
    uint64_t last_first;         /* of its last block */
    int64_t first_realtime_ns, end_realtime_ns;
    size_t furthest; /* once sorted: of this and its run's earlier ones, the index of the last to
                        end */
};

struct fastclock_calibration {
    struct source *sources;
    struct fastclock_run *runs;
    struct extent *extents;
    struct fastclock_damage *damage;
    size_t source_count, run_count, extent_count, damage_count;

    /* lookup.c */
    bool is_sorted;    /* the extents are, by run and first value */
    size_t chosen_run; /* a number, or 0 */
    bool knows_run;    /* the next three are worked out */
    size_t only_run;   /* the index of the run in which values are looked up */
    uint64_t ambiguous_below;
    const struct extent *current; /* where the scanner's block lies, or null if it has none */
    struct scanner scanner;
};

/* The first whole block that begins from `from` on, and before `before`. */
bool fastclock_next_block(struct scanner *scanner, const struct source *source, uint64_t from,
                          uint64_t before);

#endif
