/* The counter, and the segment's file.
 *
 * This runs inside a program's first read: perhaps in a signal handler, in an allocator, or under a
 * library that wraps open or mmap and reads the clock there. Hence bare system calls, which also
 * are no cancellation points. */
#include "client/core/system.h"
#include "common/segment_check.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

uint64_t fastclock_system_counter(void)
{
    fastclock_arch_order();
    return fastclock_counter();
}

#if FASTCLOCK_HAS_COUNTER

/* Copied once, because programs change their environment and some write their title over it. */
static const char *segment_path(void)
{
    static char copy[PATH_MAX];
    static const char *settled;
    static bool claimed;

    const char *path = FASTCLOCK_LOAD(settled);
    if (path)
        return path;
    path = secure_getenv("FASTCLOCK_SEGMENT");
    if (!path)
        path = FASTCLOCK_DEFAULT_SEGMENT;

    const size_t length = strlen(path);
    if (length < sizeof copy && !__atomic_exchange_n(&claimed, true, __ATOMIC_RELAXED)) {
        memcpy(copy, path, length + 1);
        FASTCLOCK_STORE(settled, copy);
    }
    return path;
}

static void *map_pages(size_t bytes, int protection, int flags, long descriptor)
{
    const long address = syscall(SYS_mmap, NULL, bytes, protection, flags, descriptor, 0L);

    return address == -1 ? NULL : (void *)address; // NOLINT(performance-no-int-to-ptr)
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

static enum fastclock_reason map_file(long descriptor, const struct mapping *current,
                                      struct mapping **fresh)
{
    const size_t largest_bytes = segment_bytes(HISTORY_MAX_CAPACITY);
    struct stat file = {0};

    if (syscall(SYS_fstat, descriptor, &file) != 0)
        return reason_for_errno();
    if (!S_ISREG(file.st_mode))
        return FASTCLOCK_REASON_SEGMENT_NOT_A_FILE;
    if (file.st_mode & (S_IWGRP | S_IWOTH))
        return FASTCLOCK_REASON_SEGMENT_WRITABLE;
    if (file.st_size == 0)
        return FASTCLOCK_REASON_SEGMENT_SHORT;

    const size_t bytes =
        (size_t)file.st_size < largest_bytes ? (size_t)file.st_size : largest_bytes;
    if (current && current->device == file.st_dev && current->inode == file.st_ino &&
        current->bytes >= bytes)
        return segment_check(current->segment, bytes);

    const struct fastclock_segment *segment = map_pages(bytes, PROT_READ, MAP_SHARED, descriptor);
    if (!segment)
        return reason_for_errno();

    enum fastclock_reason reason = segment_check(segment, bytes);
    if (reason == FASTCLOCK_REASON_FAST) {
        *fresh = map_pages(sizeof **fresh, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
        if (*fresh) {
            **fresh = (struct mapping){segment, bytes, file.st_dev, file.st_ino, NOT_JOINED};
            return reason;
        }
        reason = reason_for_errno();
    }
    syscall(SYS_munmap, segment, bytes);
    return reason;
}

enum fastclock_reason fastclock_system_map(const struct mapping *current, struct mapping **fresh)
{
    const char *path = segment_path();
    const int saved_errno = errno;
    enum fastclock_reason reason;

    *fresh = NULL;
    if (!*path)
        return FASTCLOCK_REASON_DISABLED;

    /* O_NONBLOCK: opening a FIFO would otherwise wait for a writer. */
    const long descriptor =
        syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0);
    if (descriptor < 0) {
        reason = reason_for_errno();
    } else {
        reason = map_file(descriptor, current, fresh);
        syscall(SYS_close, descriptor);
    }
    errno = saved_errno;
    return reason;
}

void fastclock_system_unmap(struct mapping *mapping)
{
    syscall(SYS_munmap, mapping->segment, mapping->bytes);
    syscall(SYS_munmap, mapping, sizeof *mapping);
}

#else

enum fastclock_reason fastclock_system_map(const struct mapping *current, struct mapping **fresh)
{
    (void)current;
    *fresh = NULL;
    return FASTCLOCK_REASON_UNSUPPORTED;
}

void fastclock_system_unmap(struct mapping *mapping)
{
    (void)mapping;
}

#endif
