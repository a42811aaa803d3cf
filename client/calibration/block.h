/* A block of saved calibration, byte for byte. docs/calibration-file.md describes it. */
#ifndef FASTCLOCK_CLIENT_CALIBRATION_BLOCK_H
#define FASTCLOCK_CLIENT_CALIBRATION_BLOCK_H

#include <fastclock/calibration.h>

#include "common/ns.h"

#define BLOCK_MAGIC_BYTES (sizeof FASTCLOCK_BLOCK_MAGIC - 1)
#define BLOCK_VERSION 1
#define BLOCK_HEAD_BYTES 70 /* the host's name follows, and then the entries */
#define BLOCK_MOST_EPOCHS 8192
#define LONGEST_HOST 64
#define LONGEST_NUMBER_BYTES 10

/* The low two bits of an entry's first number. */
enum entry_kind {
    ENTRY_EPOCH,   /* one epoch, by its change of mult */
    ENTRY_NUDGE,   /* the next epoch does not begin where the last ended, by this much */
    ENTRY_STRAIGHT /* this many epochs, and then the nanoseconds that they share evenly */
};

struct block_head {
    size_t bytes; /* of the whole block */
    uint8_t boot_id[16];
    uint64_t first, end;  /* counter values, which need not be on an epoch's edge */
    int64_t monotonic_ns; /* at the start of the epoch that holds `first` */
    int64_t offset_ns;    /* realtime minus monotonic */
    uint32_t tolerance_ns;
    unsigned epoch_shift;
    char host[LONGEST_HOST + 1];
};

struct block {
    struct block_head head;
    struct {
        int64_t monotonic_ns;
        uint64_t mult;
    } epochs[BLOCK_MOST_EPOCHS];
};

enum block_state {
    BLOCK_WHOLE,
    BLOCK_BROKEN,
    BLOCK_NEWER
};

static inline uint64_t zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

/* Seven bits a byte, lowest first. Returns where it ended. */
uint8_t *fastclock_put_number(uint8_t *place, uint64_t number);

uint32_t fastclock_block_checksum(const uint8_t *bytes, size_t size);

/* Writes the head and the checksum round entries that are already in place. */
void fastclock_seal_block(const struct block_head *head, uint8_t *bytes);

/* Reads the block that begins at `bytes`, of which there are `size`. */
enum block_state fastclock_read_block(const uint8_t *bytes, size_t size, struct block *block);

/* For a counter value that the block holds. */
struct fastclock_stretch fastclock_block_stretch(const struct block *block,
                                                 enum fastclock_clock clock, uint64_t counter);

#endif
