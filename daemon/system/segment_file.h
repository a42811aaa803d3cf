/* The segment's file and its lock. Each call logs why it fails. */
#ifndef FASTCLOCK_DAEMON_SYSTEM_SEGMENT_FILE_H
#define FASTCLOCK_DAEMON_SYSTEM_SEGMENT_FILE_H

#include <sys/stat.h>

#include "common/ns.h"

struct segment_file {
    const char *path;
    int lock;
    int descriptor;
    struct fastclock_segment *segment;
    /* Our own copies, since others can change the file. */
    uint8_t boot_id[16];
    uint32_t first_capacity; /* what the header said when it was opened */
    uint32_t capacity;       /* the records that there is room for */
    struct stat made;
    const struct fastclock_segment *predecessor; /* during segment_open */
    bool is_taken; /* set by a call that has found another daemon there */
};

enum segment_outcome {
    SEGMENT_OPENED,
    SEGMENT_TAKEN, /* another daemon publishes there */
    SEGMENT_FAILED
};

/* Takes the lock, then reuses the segment at `path` or puts a new one there. A new one starts from
 * `predecessor`, if that is not null. */
enum segment_outcome segment_open(struct segment_file *file, const char *path,
                                  uint32_t history_capacity,
                                  const struct fastclock_segment *predecessor);

/* A copy, to be freed; null if the file was cut short or memory is short. */
struct fastclock_segment *segment_copy(const struct segment_file *file);

/* Lets go of the lock and the mapping. The file stays, for running clients. */
void segment_close(struct segment_file *file);

/* The same, but the file goes too, if the path still leads to it. */
void segment_discard(struct segment_file *file);

/* Lets the history grow to `capacity`. Never shrinks the file: clients have it mapped. */
bool segment_make_room(struct segment_file *file, uint32_t capacity);

/* Null while the file is as we made it, its contents apart. Otherwise what has happened to it, as
 * in "was deleted". */
const char *segment_change(const struct segment_file *file, char *text, size_t size);

/* Takes again any lock that has been lost, as when its file is deleted. */
void segment_keep_locks(struct segment_file *file);

#endif
