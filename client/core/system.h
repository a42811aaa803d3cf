/* All that the reader needs of the machine. The simulation links its own. */
#ifndef FASTCLOCK_CLIENT_CORE_SYSTEM_H
#define FASTCLOCK_CLIENT_CORE_SYSTEM_H

#include "common/ns.h"

#pragma GCC visibility push(hidden)

/* For a function that runs only as a process finds or leaves a segment. The compiler then makes it
 * small, and every static program carries less. */
#define SELDOM_RUN __attribute__((cold, noinline))

/* libc's clock_gettime; under the preload library, the one that it stands in front of. */
extern int (*fastclock_system_gettime)(clockid_t clock_id, struct timespec *time);

/* The vDSO's own function, where there is one: the quickest way to a coarse clock. It goes past a
 * library that fakes the time, so its answer is used only when it equals one that came through
 * libc. */
extern int (*fastclock_system_vdso_gettime)(clockid_t clock_id, struct timespec *time);

static inline int64_t system_clock_ns(clockid_t clock_id)
{
    struct timespec time;

    return FASTCLOCK_LOAD(fastclock_system_gettime)(clock_id, &time) == 0 ? timespec_ns(time) : 0;
}

static inline int64_t vdso_clock_ns(clockid_t clock_id)
{
    struct timespec time = {0}; /* MemorySanitizer does not see the vDSO write it */

    FASTCLOCK_LOAD(fastclock_system_vdso_gettime)(clock_id, &time);
    return timespec_ns(time);
}

/* An ordered read. */
uint64_t fastclock_system_counter(void);

/* Sleeps for `ns`, which must be under a second. A signal may cut it short. */
void fastclock_system_sleep(int64_t ns);

struct opened_file {
    long descriptor;
    uint64_t device;
    uint64_t inode;
    size_t bytes;         /* those that the segment uses; the file may be longer */
    int64_t heartbeat_ns; /* as the file had it when it was opened */
};

/* Opens the segment's path, and returns FASTCLOCK_REASON_FAST if a good segment is there. Only then
 * is there a file to close. One thread at a time may call this, or fastclock_system_has_folder. */
enum fastclock_reason fastclock_system_open(struct opened_file *file);
void fastclock_system_close(const struct opened_file *file);

/* Whether the folder of that path may be there. */
bool fastclock_system_has_folder(void);

/* Maps the file's first page over the window's, in one step. If it cannot, the page is zeros. */
bool fastclock_system_map_window(struct fastclock_window *window, const struct opened_file *file);

/* A mapping of a whole file. Its addresses are never given back, since some thread may still be
 * reading there; they are blanked, which releases the file, and used again. */
struct history_map {
    const struct fastclock_segment *segment;
    size_t bytes; /* of the file that it maps; load this before `segment`, which only grows */
    size_t room;  /* the addresses that it has */
};

/* Maps `bytes` of `file`; or, with none, of the file that is in the window. */
bool fastclock_system_map_history(struct history_map *history_map,
                                  const struct fastclock_window *window,
                                  const struct opened_file *file, size_t bytes);
/* From now on it reads as zeros. */
void fastclock_system_blank_history(const struct history_map *history_map);

#pragma GCC visibility pop

#endif
