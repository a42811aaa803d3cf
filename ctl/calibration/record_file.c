#include "record_file.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <systemd/sd-id128.h>

#include "common/cleanup.h"
#include "ctl/output.h"
#include "files.h"
#include "host/host.h"

#define SYNC_INTERVAL_NS (10 * NS_PER_S)
#define TAIL_BYTES (1 << 20)

/* As docs/calibration-file.md gives them. */
#define BLOCK_LENGTH_AT 12
#define BLOCK_BOOT_AT 16
#define BLOCK_END_AT 40

/* Returns the descriptor, or a negated errno value. */
static int open_alone(const char *path)
{
    AUTO_CLOSE int descriptor =
        open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0644);
    struct stat status;

    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return -errno;
    if (!S_ISREG(status.st_mode))
        return -ESPIPE;
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? take_descriptor(&descriptor) : -errno;
}

static void rotated_path(const struct record_file *file, long number, char out[PATH_MAX])
{
    snprintf(out, PATH_MAX, number == 0 ? "%s" : "%s.%ld", file->path, number);
}

/* Whether the file ends, from `offset` on, in part of a block, as a killed writer leaves it. */
static bool is_torn_block(int descriptor, uint64_t offset)
{
    static const char magic[] = FASTCLOCK_BLOCK_MAGIC;
    char tail[FASTCLOCK_BLOCK_BYTES];
    const ssize_t bytes = pread(descriptor, tail, sizeof tail, (off_t)offset);

    return bytes >= 0 && (size_t)bytes < sizeof tail &&
           memcmp(tail, magic, (size_t)bytes < strlen(magic) ? (size_t)bytes : strlen(magic)) == 0;
}

/* The offset of the first byte that is not zero, or else the file's length. */
static uint64_t after_zeros(int descriptor)
{
    char bytes[FASTCLOCK_BLOCK_BYTES];
    uint64_t offset = 0;

    for (ssize_t got; (got = pread(descriptor, bytes, sizeof bytes, (off_t)offset)) > 0;)
        for (ssize_t i = 0; i < got; i++, offset++)
            if (bytes[i] != 0)
                return offset;
    return offset;
}

/* Only the last blocks matter here, and a year's file would take a minute to read. The offsets of
 * any damage then count from `*start`. Returns 0 or an errno value. */
static int add_tail(struct fastclock_calibration *calibration, const char *path, uint64_t *start)
{
    static char tail[TAIL_BYTES];
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    const off_t at = lseek(descriptor, -TAIL_BYTES, SEEK_END);

    *start = (uint64_t)at;
    if (at > 0 && read(descriptor, tail, sizeof tail) == sizeof tail &&
        fastclock_calibration_add_bytes(calibration, tail, sizeof tail) == 0)
        return 0;
    *start = 0;
    return fastclock_calibration_add_file(calibration, path);
}

static int drop_torn_block(const struct record_file *file,
                           struct fastclock_calibration *calibration)
{
    const struct fastclock_damage *damage;
    uint64_t tail_at;
    const int error = add_tail(calibration, file->path, &tail_at);

    /* A crash can leave zeros in place of what was not flushed. They are harmless, and stay. */
    const uint64_t start = error == EBADMSG ? after_zeros(file->descriptor) : 0;
    if (error == EBADMSG && is_torn_block(file->descriptor, start))
        return ftruncate(file->descriptor, (off_t)start) == 0 ? 0 : errno;
    for (size_t i = 1; !error && (damage = fastclock_calibration_damage(calibration, i)); i++)
        if (damage->before_realtime_ns == FASTCLOCK_UNKNOWN_NS &&
            is_torn_block(file->descriptor, tail_at + damage->offset))
            return ftruncate(file->descriptor, (off_t)(tail_at + damage->offset)) == 0 ? 0 : errno;
    return error;
}

static void resume_this_boot(const struct fastclock_calibration *calibration,
                             struct fastclock_saver *saver)
{
    const struct fastclock_run *run;
    sd_id128_t boot;

    if (sd_id128_get_boot(&boot) < 0)
        return;
    for (size_t i = 1; (run = fastclock_calibration_run(calibration, i)); i++) {
        if (memcmp(run->boot_id, boot.bytes, sizeof run->boot_id) == 0 &&
            run->end_monotonic_ns > saver->saved_monotonic_ns) {
            saver->saved_monotonic_ns = run->end_monotonic_ns;
            saver->saved_counter = run->end_counter;
        }
    }
}

bool record_file_open(struct record_file *file, struct fastclock_saver *saver)
{
    struct fastclock_calibration *calibration = fastclock_calibration_new();
    char previous[PATH_MAX];

    file->descriptor = calibration ? open_alone(file->path) : -ENOMEM;
    int error = file->descriptor < 0 ? -file->descriptor : 0;
    if (!error)
        error = drop_torn_block(file, calibration);
    if (!error) {
        rotated_path(file, 1, previous);
        if (file->most_bytes != 0 && !fastclock_calibration_run(calibration, 1))
            add_tail(calibration, previous, &(uint64_t){0});
        resume_this_boot(calibration, saver);
    }
    fastclock_calibration_free(calibration);
    if (error)
        complain("cannot record to %s: %s", file->path, calibration_error_text(error));
    return !error;
}

static int reopen(struct record_file *file)
{
    const int descriptor = open_alone(file->path);

    if (descriptor < 0)
        return -descriptor;
    fdatasync(file->descriptor);
    close(file->descriptor);
    file->descriptor = descriptor;
    return 0;
}

static bool ends_a_run(const struct fastclock_calibration *calibration, const unsigned char *block)
{
    const struct fastclock_run *run;
    uint64_t end_counter;

    memcpy(&end_counter, block + BLOCK_END_AT, sizeof end_counter);
    for (size_t i = 1; (run = fastclock_calibration_run(calibration, i)); i++)
        if (run->end_counter == le64toh(end_counter) &&
            memcmp(run->boot_id, block + BLOCK_BOOT_AT, sizeof run->boot_id) == 0)
            return true;
    return false;
}

/* With no trace of an earlier boot, its counter values would convert against a later one. So the
 * last block of each run outlives its file, in the next oldest. Returns 0 or an errno value. */
static int keep_ends_of_runs(const char *oldest, const char *next)
{
    AUTO_CLOSE const int from = open(oldest, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    const off_t size = from < 0 ? 0 : lseek(from, 0, SEEK_END);
    unsigned char *bytes =
        size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, from, 0) : NULL;

    if (!bytes || bytes == MAP_FAILED)
        return bytes ? errno : 0;

    AUTO_CLOSE const int to = open(next, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    struct fastclock_calibration *calibration = fastclock_calibration_new();
    const unsigned char *end = bytes + size;
    int error = to < 0 ? errno : calibration ? 0 : ENOMEM;

    if (!error && fastclock_calibration_add_bytes(calibration, bytes, (size_t)size) == ENOMEM)
        error = ENOMEM;
    for (const unsigned char *at = bytes;
         !error &&
         (at = memmem(at, (size_t)(end - at), FASTCLOCK_BLOCK_MAGIC,
                      strlen(FASTCLOCK_BLOCK_MAGIC))) &&
         end - at > BLOCK_END_AT + 8;
         at++) {
        const int64_t length = at[BLOCK_LENGTH_AT] | at[BLOCK_LENGTH_AT + 1] << 8;
        if (length <= end - at && ends_a_run(calibration, at) &&
            write(to, at, (size_t)length) != length)
            error = ENOSPC;
    }
    fastclock_calibration_free(calibration);
    munmap(bytes, (size_t)size);
    return error ? error : fdatasync(to) == 0 ? 0 : errno;
}

static int rotate(struct record_file *file)
{
    char from[PATH_MAX], to[PATH_MAX];
    long free_number = 1;

    /* Only as far as the first free name, so that a rotation which is tried again drops no more. */
    for (; free_number < file->keep; free_number++) {
        rotated_path(file, free_number, to);
        if (access(to, F_OK) != 0)
            break;
    }
    rotated_path(file, free_number - 1, to);
    rotated_path(file, free_number, from);

    const int error = keep_ends_of_runs(from, to);
    if (error)
        return error;
    for (long number = free_number; number > 0; number--) {
        rotated_path(file, number - 1, from);
        rotated_path(file, number, to);
        if (rename(from, to) != 0)
            return errno;
    }
    return reopen(file);
}

/* The path may have been deleted or moved away, as by logrotate. */
static int make_room(struct record_file *file, size_t bytes)
{
    struct stat ours, named;

    if (fstat(file->descriptor, &ours) != 0)
        return errno;
    if (stat(file->path, &named) != 0 || named.st_dev != ours.st_dev || named.st_ino != ours.st_ino)
        return reopen(file);
    return file->most_bytes != 0 && ours.st_size + (int64_t)bytes > file->most_bytes ? rotate(file)
                                                                                     : 0;
}

int record_file_append(struct record_file *file, const void *block, size_t bytes)
{
    int error = make_room(file, bytes);
    const off_t whole = lseek(file->descriptor, 0, SEEK_END);

    for (size_t done = 0; !error && done < bytes;) {
        const ssize_t written = write(file->descriptor, (const char *)block + done, bytes - done);
        if (written > 0) {
            done += (size_t)written;
            continue;
        }
        error = written < 0 ? errno : ENOSPC;
        if (ftruncate(file->descriptor, whole) != 0)
            complain("cannot take part of a block off %s: %s", file->path, strerror(errno));
    }
    if (!error && host_clock_ns(CLOCK_MONOTONIC) - file->synced_ns >= SYNC_INTERVAL_NS) {
        file->synced_ns = host_clock_ns(CLOCK_MONOTONIC);
        if (fdatasync(file->descriptor) != 0)
            complain("cannot flush %s to the disk: %s", file->path, strerror(errno));
    }
    return error;
}

bool record_file_close(struct record_file *file)
{
    if (fdatasync(file->descriptor) == 0 && close(file->descriptor) == 0)
        return true;
    complain("cannot flush %s to the disk: %s", file->path, strerror(errno));
    return false;
}
