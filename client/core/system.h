/* All that the reader needs of the machine. The simulation links its own. */
#ifndef FASTCLOCK_CORE_SYSTEM_H
#define FASTCLOCK_CORE_SYSTEM_H

#include "common/ns.h"

#pragma GCC visibility push(hidden)

/* libc's clock_gettime; under the preload library, the one that it stands in front of. */
extern int (*fastclock_system_gettime)(clockid_t clock_id, struct timespec *time);

/* The quickest way to a coarse clock, which cannot fail. It may go past a library that fakes the
 * time, so its answer is used only when it equals one that came the usual way. */
extern int (*fastclock_system_bare_gettime)(clockid_t clock_id, struct timespec *time);

static inline int64_t system_clock_ns(clockid_t clock_id)
{
    struct timespec time;

    return FASTCLOCK_LOAD(fastclock_system_gettime)(clock_id, &time) == 0 ? timespec_ns(time) : 0;
}

/* An ordered read. */
uint64_t fastclock_system_counter(void);

/* For under a second. A signal may cut it short. */
void fastclock_system_sleep(int64_t ns);

struct segment_file {
    long descriptor;
    uint64_t device;
    uint64_t inode;
    size_t bytes;
};

/* Opens the segment's path, and returns FASTCLOCK_REASON_FAST if a good segment is there. Only then
 * is there a file to close. */
enum fastclock_reason fastclock_system_open(struct segment_file *file);
void fastclock_system_close(const struct segment_file *file);

/* Maps the file's first page over the window's, in one step. If it cannot, the page is zeros. */
bool fastclock_system_show(struct fastclock_window *window, const struct segment_file *file);

/* A mapping of a whole file. Its addresses are never given back, since some thread may still be
 * reading there; they are blanked, which releases the file, and used again. */
struct archive {
    const struct fastclock_segment *segment;
    size_t bytes; /* of the file that it maps; load this before `segment`, which only grows */
    size_t room;  /* the addresses that it has */
};

/* Maps `bytes` of `file`; or, with none, of the file that the window shows. */
bool fastclock_system_archive(struct archive *archive, const struct fastclock_window *window,
                              const struct segment_file *file, size_t bytes);
/* From now on it reads as zeros. */
void fastclock_system_blank(const struct archive *archive);

#pragma GCC visibility pop

#endif
