/* Saved calibration: the history as bytes that convert counter values with no daemon, on any host.
 * One thread at a time may use a saver or a calibration, and never a signal handler.
 * See fastclock(3). */
#ifndef FASTCLOCK_CALIBRATION_H
#define FASTCLOCK_CALIBRATION_H

#include <fastclock.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The longest block. A calibration file is blocks, one after another. */
#define FASTCLOCK_BLOCK_BYTES 4096
/* Every block begins with this text, without its zero byte. */
#define FASTCLOCK_BLOCK_MAGIC "FCCALIB"

/* Starts as zeros, which save the whole history, exactly. */
struct fastclock_saver {
    uint32_t tolerance_ns; /* how far a saved time may be from the live one */
    uint32_t has_caught_up;
    /* Where the last block ended. To carry on from a file, set them to its run's end. */
    int64_t saved_monotonic_ns;
    uint64_t saved_counter;
    uint64_t reserved[5];
};

/* Writes the next block and returns its length, or returns 0 once all is saved up to now. Call it
 * until then, well within each History= of the daemon, and last of all before the program ends. */
FASTCLOCK_EXPORT size_t fastclock_save_calibration(struct fastclock_saver *saver,
                                                   unsigned char block[FASTCLOCK_BLOCK_BYTES]);

struct fastclock_calibration;

/* Null if there is no memory. */
FASTCLOCK_EXPORT struct fastclock_calibration *fastclock_calibration_new(void);
FASTCLOCK_EXPORT void fastclock_calibration_free(struct fastclock_calibration *calibration);

/* Each reads through the blocks once, and returns 0 or an errno value: EBADMSG if there is no whole
 * block, ENOTSUP for a newer format, ESPIPE for a pipe, E2BIG for too many
 * runs. The file stays open, and the bytes must stay in place, until the calibration is freed. */
FASTCLOCK_EXPORT int fastclock_calibration_add_file(struct fastclock_calibration *calibration,
                                                    const char *path);
FASTCLOCK_EXPORT int fastclock_calibration_add_bytes(struct fastclock_calibration *calibration,
                                                     const void *bytes, size_t size);

/* The counter between two resets, in one boot of one host. The same value can recur in another. */
struct fastclock_run {
    char host[72];
    uint8_t boot_id[16];
    uint64_t first_counter, end_counter; /* the end is not included */
    int64_t first_realtime_ns, end_realtime_ns;
    int64_t first_monotonic_ns, end_monotonic_ns;
    uint64_t tolerance_ns; /* the widest among its blocks */
};

/* Counter values within a run that no block converts. */
struct fastclock_hole {
    uint64_t first_counter, end_counter;
    int64_t first_realtime_ns, end_realtime_ns;
};

/* Moves `hole`, which starts as zeros, on to that run's next one. False after the last. */
FASTCLOCK_EXPORT bool fastclock_calibration_next_hole(struct fastclock_calibration *calibration,
                                                      size_t run_number,
                                                      struct fastclock_hole *hole);

/* Bytes between whole blocks that were a block, or part of one. */
struct fastclock_damage {
    uint64_t source; /* from 0, in the order of adding */
    uint64_t offset, bytes;
    int64_t after_realtime_ns;  /* the end of the block before, or FASTCLOCK_UNKNOWN_NS */
    int64_t before_realtime_ns; /* the start of the block after, likewise */
};

/* Both are numbered from 1, in the order met, and are null past the last. A pointer lasts until the
 * next add. Only the first 1,024 damaged places are kept. */
FASTCLOCK_EXPORT const struct fastclock_run *
fastclock_calibration_run(const struct fastclock_calibration *calibration, size_t number);
FASTCLOCK_EXPORT const struct fastclock_damage *
fastclock_calibration_damage(const struct fastclock_calibration *calibration, size_t number);

/* Says which run the values are from; 0, as at first, means any. False if there is no such run. */
FASTCLOCK_EXPORT bool fastclock_calibration_choose(struct fastclock_calibration *calibration,
                                                   size_t run_number);

/* Stands for a value that the counters of two runs reached, while none is chosen. */
#define FASTCLOCK_AMBIGUOUS_NS (INT64_MIN + 2)

/* As fastclock_counter_to_realtime and its twin. */
FASTCLOCK_EXPORT size_t fastclock_calibration_to_realtime(struct fastclock_calibration *calibration,
                                                          const uint64_t *counters, int64_t *ns,
                                                          size_t count);
FASTCLOCK_EXPORT size_t fastclock_calibration_to_monotonic(
    struct fastclock_calibration *calibration, const uint64_t *counters, int64_t *ns, size_t count);

/* 0; or an errno value, if the last of those two calls could not read a file. Values that it gave
 * as unknown may then be in that file. */
FASTCLOCK_EXPORT int
fastclock_calibration_read_error(const struct fastclock_calibration *calibration);

#ifdef __cplusplus
}
#endif

#endif
