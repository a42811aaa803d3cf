/* The segment's file and its lock. Each call logs why it fails. */
#ifndef FASTCLOCKD_SEGMENT_H
#define FASTCLOCKD_SEGMENT_H

#include "fastclock/protocol.h"

struct segment_file {
    const char *path;
    int lock;
    int descriptor;
    struct fastclock_segment *segment;
};

/* Takes the lock, then reuses the segment at `path` or puts a new one there. */
bool segment_open(struct segment_file *file, const char *path, uint32_t history_capacity);

/* Lets go of the lock and the mapping. The file stays, for running clients. */
void segment_close(struct segment_file *file);

/* Never shrinks the file: clients have it mapped. */
bool segment_reserve_history(struct segment_file *file, uint32_t capacity);

/* False once the file or its lock has been deleted, replaced or damaged. */
bool segment_is_in_place(const struct segment_file *file);

#endif
