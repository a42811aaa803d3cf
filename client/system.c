/* The counter, and the segment's file.
 *
 * This runs inside a program's first read: perhaps in a signal handler, in an allocator, or under a
 * library that wraps open or mmap and reads the clock there. Hence bare system calls, which also
 * are no cancellation points. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/core/system.h"
#include "common/segment_check.h"
#include "next_gettime.h"

uint64_t fastclock_system_counter(void)
{
    return fastclock_counter_ordered();
}

void fastclock_system_sleep(int64_t ns)
{
    const int saved_errno = errno;

    syscall(SYS_nanosleep, (const long[]){0, (long)ns}, NULL);
    errno = saved_errno;
}

#if FASTCLOCK_HAS_COUNTER

/* The path is copied once, because programs change their environment and some write their title
 * over it. One that is too long is cut to a length that the kernel still refuses. */
static char *segment_path(void)
{
    static char copy[PATH_MAX + 1];
    static bool is_copied;

    if (!is_copied) {
        const char *path = secure_getenv("FASTCLOCK_SEGMENT");
        strncpy(copy, path ? path : FASTCLOCK_DEFAULT_SEGMENT, PATH_MAX);
        is_copied = true;
    }
    return copy;
}

static enum fastclock_reason reason_for_errno(void)
{
    switch (errno) {
    case ENOENT:
    case ENOTDIR:
        return FASTCLOCK_REASON_SEGMENT_MISSING;
    case ENXIO:
        return FASTCLOCK_REASON_SEGMENT_NOT_A_FILE;
    case EMFILE:
    case ENFILE:
    case ENOMEM:
    case EAGAIN:
        return FASTCLOCK_REASON_NO_RESOURCES;
    default:
        return FASTCLOCK_REASON_SEGMENT_UNREADABLE;
    }
}

/* The segment up to its heartbeat. A whole page would be too much for a signal handler's stack. */
struct segment_head {
    uint64_t magic;
    uint32_t major;
    uint8_t identity[offsetof(struct fastclock_segment, timeline) - 12];
    struct fastclock_timeline timeline;
    uint8_t unused[offsetof(struct fastclock_segment, report.heartbeat_ns) -
                   offsetof(struct fastclock_segment, ring)];
    int64_t heartbeat_ns;
};

static enum fastclock_reason check_file(struct opened_file *file)
{
    struct segment_head head = {0};
    struct stat info = {0};

    if (syscall(SYS_fstat, file->descriptor, &info) != 0)
        return reason_for_errno();
    if (!S_ISREG(info.st_mode))
        return FASTCLOCK_REASON_SEGMENT_NOT_A_FILE;
    if (info.st_mode & (S_IWGRP | S_IWOTH))
        return FASTCLOCK_REASON_SEGMENT_WRITABLE;
    if (syscall(SYS_read, file->descriptor, &head, sizeof head) < 0)
        return reason_for_errno();

    file->device = info.st_dev;
    file->inode = info.st_ino;
    file->bytes = segment_bytes(head.timeline.history_capacity);
    file->heartbeat_ns = head.heartbeat_ns;
    return segment_check_fields(head.magic, head.major, head.timeline.history_capacity,
                                (uint64_t)info.st_size);
}

SELDOM_RUN enum fastclock_reason fastclock_system_open(struct opened_file *file)
{
    const char *path = segment_path();
    const int saved_errno = errno;

    if (!*path)
        return FASTCLOCK_REASON_DISABLED;
    if (fastclock_is_programs_own(FASTCLOCK_LOAD(fastclock_system_gettime)))
        return FASTCLOCK_REASON_PROGRAM_CLOCK;

    /* O_NONBLOCK: opening a FIFO would otherwise wait for a writer. */
    file->descriptor =
        syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0);
    const enum fastclock_reason reason =
        file->descriptor < 0 ? reason_for_errno() : check_file(file);
    if (reason != FASTCLOCK_REASON_FAST && file->descriptor >= 0)
        fastclock_system_close(file);
    errno = saved_errno;
    return reason;
}

void fastclock_system_close(const struct opened_file *file)
{
    syscall(SYS_close, file->descriptor);
}

/* It opens the folder, so that a filter which allows the first look allows this too. */
SELDOM_RUN bool fastclock_system_has_folder(void)
{
    static char folder[PATH_MAX + 1];
    const int saved_errno = errno;
    char *slash = strrchr(strcpy(folder, segment_path()), '/'); // NOLINT(*strcpy): of one size

    if (!slash)
        return true;
    slash[1] = '\0';

    const long descriptor = syscall(SYS_openat, AT_FDCWD, folder, O_PATH | O_CLOEXEC, 0);
    const bool is_missing =
        descriptor < 0 && reason_for_errno() == FASTCLOCK_REASON_SEGMENT_MISSING;
    if (descriptor >= 0)
        syscall(SYS_close, descriptor);
    errno = saved_errno;
    return !is_missing;
}

/* Read-only: the file, or with none, zeros. In place of what is at `address`, if that is given.
 * Null on failure. */
static SELDOM_RUN void *map_pages(const void *address, size_t bytes, const struct opened_file *file)
{
    const int saved_errno = errno;
    const int flags = (file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS) | (address ? MAP_FIXED : 0);
    const long mapped =
        syscall(SYS_mmap, address, bytes, PROT_READ, flags, file ? file->descriptor : -1L, 0L);

    errno = saved_errno;
    return mapped == -1 ? NULL : (void *)mapped; // NOLINT(performance-no-int-to-ptr)
}

/* The kernel rounds the size up to one page of its own, which the window has room for. */
bool fastclock_system_map_window(struct fastclock_window *window, const struct opened_file *file)
{
    if (map_pages(window, sizeof window->page.segment, file))
        return true;
    map_pages(window, sizeof window->page.segment, NULL); /* a failure may have left a hole */
    return false;
}

/* mremap(2): with an old size of 0, it makes another mapping of the same file. */
static bool map_window_file(const void *address, size_t bytes,
                            const struct fastclock_window *window)
{
    const int saved_errno = errno;
    const long mapped =
        syscall(SYS_mremap, window, 0L, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, address);

    errno = saved_errno;
    return mapped != -1;
}

void fastclock_system_blank_history(const struct history_map *history_map)
{
    if (history_map->segment)
        map_pages(history_map->segment, history_map->room, NULL);
}

bool fastclock_system_map_history(struct history_map *history_map,
                                  const struct fastclock_window *window,
                                  const struct opened_file *file, size_t bytes)
{
    fastclock_system_blank_history(history_map);
    if (bytes > history_map->room) {
        const struct fastclock_segment *larger = map_pages(NULL, bytes, NULL);
        if (!larger)
            return false;
        FASTCLOCK_STORE(history_map->segment, larger);
        history_map->room = bytes;
    }
    if (file ? !map_pages(history_map->segment, bytes, file)
             : !map_window_file(history_map->segment, bytes, window)) {
        fastclock_system_blank_history(history_map);
        return false;
    }
    FASTCLOCK_STORE(history_map->bytes, bytes);
    return true;
}

#else

/* With no counter the open always fails, so nothing else here is reached. */
enum fastclock_reason fastclock_system_open(struct opened_file *file)
{
    (void)file;
    return FASTCLOCK_REASON_UNSUPPORTED;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool fastclock_system_has_folder(void)
{
    return false;
}

void fastclock_system_close(const struct opened_file *file)
{
}

bool fastclock_system_map_window(struct fastclock_window *window, const struct opened_file *file)
{
    return false;
}

void fastclock_system_blank_history(const struct history_map *history_map)
{
}

bool fastclock_system_map_history(struct history_map *history_map,
                                  const struct fastclock_window *window,
                                  const struct opened_file *file, size_t bytes)
{
    return false;
}

#endif
