#include "segment_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/cleanup.h"
#include "common/segment_check.h"
#include "daemon/core/publisher.h"
#include "log.h"
#include "service.h"

#define SEGMENT_MODE 0644
/* Only the owner can open the lock, so nobody else can hold it. */
#define LOCK_MODE 0600
#define OPEN_FLAGS (O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)
#define LONGEST_SUFFIX ".damaged"

/* Rate-limited, because a running daemon keeps trying. */
#define complain(...) log_event(EVENT_SEGMENT, LOG_ERR, __VA_ARGS__)

struct name {
    char text[PATH_MAX];
};

static struct name with_suffix(const char *path, const char *suffix)
{
    struct name name;

    snprintf(name.text, sizeof name.text, "%s%s", path, suffix);
    return name;
}

static bool prepare_directory(const char *path)
{
    struct name copy = with_suffix(path, "");
    const char *directory = dirname(copy.text);
    struct stat info;

    if (stat(directory, &info) != 0 &&
        (mkdir(directory, 0755) != 0 || stat(directory, &info) != 0)) {
        complain("cannot create the directory %s: %s (see --segment)", directory, strerror(errno));
        return false;
    }
    if ((info.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH) {
        complain("any user could replace a segment in %s; run 'chmod o-w' on it (see --segment)",
                 directory);
        return false;
    }
    return true;
}

static void report_other_daemon(struct segment_file *file)
{
    file->is_taken = true;
    log_error("another fastclockd is publishing %s; stop it first (see --segment)", file->path);
}

/* The lock's file can be deleted, so the writer holds a lock on the segment itself too. False only
 * if another writer has that. Any reader could keep us from it with a read lock, and must not
 * thereby stop the daemon; but while a reader has one, no writer does. */
static bool lock_segment_itself(int descriptor)
{
    struct flock whole_file = {.l_type = F_WRLCK};

    return fcntl(descriptor, F_OFD_SETLK, &whole_file) == 0 ||
           fcntl(descriptor, F_OFD_GETLK, &whole_file) != 0 || whole_file.l_type != F_WRLCK;
}

static bool take_lock(struct segment_file *file)
{
    const struct name name = with_suffix(file->path, ".lock");
    struct stat info;

    file->lock = open(name.text, OPEN_FLAGS | O_CREAT, LOCK_MODE);
    if (file->lock < 0 || fstat(file->lock, &info) != 0) {
        complain("cannot open %s: %s; the daemon must be able to write there (see --segment)",
                 name.text, strerror(errno));
        return false;
    }
    if (flock(file->lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK)
            report_other_daemon(file);
        else
            complain("cannot lock %s: %s", name.text, strerror(errno));
        return false;
    }
    if (info.st_uid != geteuid()) {
        complain("%s belongs to user %u; run as that user, or delete it", name.text, info.st_uid);
        return false;
    }
    return fchmod(file->lock, LOCK_MODE) == 0;
}

/* For the handler of SIGBUS. The daemon has one segment at a time. */
static struct {
    char *address; /* null if there is none */
    uintptr_t page_bytes;
    bool was_cut_short;
} mapping;

/* A page beyond the end of a truncated file gives SIGBUS. Zeros take the place of that page and the
 * rest, so that the thread goes on, and the segment is then made again. The pages before it stay
 * shared, since their readers must still be told that the tick has stopped. */
static void replace_lost_pages(int number, siginfo_t *fault, void *context)
{
    const size_t bytes = segment_bytes(HISTORY_MAX_CAPACITY);
    char *address = FASTCLOCK_LOAD(mapping.address);
    const size_t offset = ((uintptr_t)fault->si_addr - (uintptr_t)address) & -mapping.page_bytes;

    (void)context;
    if (address && fault->si_code == BUS_ADRERR && offset < bytes &&
        mmap(address + offset, bytes - offset, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
        FASTCLOCK_STORE(mapping.was_cut_short, true);
        return;
    }
    signal(number, SIG_DFL);
    raise(number);
}

/* Maps the largest history at once, so that growing one moves nothing. */
static bool map(struct segment_file *file)
{
    void *address = mmap(NULL, segment_bytes(HISTORY_MAX_CAPACITY), PROT_READ | PROT_WRITE,
                         MAP_SHARED, file->descriptor, 0);

    if (address == MAP_FAILED) {
        complain("cannot map %s: %s", file->path, strerror(errno));
        return false;
    }
    file->segment = address;
    mapping.page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    FASTCLOCK_STORE(mapping.was_cut_short, false);
    FASTCLOCK_STORE(mapping.address, address);
    sigaction(SIGBUS,
              &(struct sigaction){.sa_sigaction = replace_lost_pages, .sa_flags = SA_SIGINFO},
              NULL);
    return true;
}

/* Every block in use is allocated now: a full file system would otherwise be a SIGBUS later. */
bool segment_make_room(struct segment_file *file, uint32_t capacity)
{
    const int error = posix_fallocate(file->descriptor, 0, (off_t)segment_bytes(capacity));

    if (error != 0) {
        complain("cannot make room for %s (%zu KiB): %s; %s or shorten History=", file->path,
                 segment_bytes(capacity) / 1024, strerror(error),
                 error == EFBIG ? "raise ulimit -f" : "free some space");
        return false;
    }
    /* CRIU restores a process only if each file that it maps has its old size. So the size does not
     * depend on History=, and the rest of the file is a hole. Only a restore needs that. */
    if (ftruncate(file->descriptor, (off_t)segment_bytes(HISTORY_MAX_CAPACITY)) != 0)
        log_event(EVENT_SEGMENT, LOG_NOTICE, "cannot give %s its usual size: %s", file->path,
                  strerror(errno));
    file->made.st_size = lseek(file->descriptor, 0, SEEK_END);
    if (capacity > file->capacity)
        file->capacity = capacity;
    return true;
}

static bool create(struct segment_file *file, uint32_t capacity, bool keep_old)
{
    const struct name draft = with_suffix(file->path, ".new");

    file->first_capacity =
        file->predecessor ? file->predecessor->timeline.history_capacity : capacity;
    unlink(draft.text);
    file->descriptor = open(draft.text, OPEN_FLAGS | O_CREAT | O_EXCL, SEGMENT_MODE);
    if (file->descriptor < 0) {
        complain("cannot create %s: %s (see --segment)", draft.text, strerror(errno));
        return false;
    }
    if (!lock_segment_itself(file->descriptor) || !segment_make_room(file, file->first_capacity) ||
        !segment_make_room(file, capacity) || !map(file)) {
        unlink(draft.text);
        return false;
    }
    file->segment->magic = FASTCLOCK_MAGIC;
    file->segment->major = FASTCLOCK_LAYOUT_MAJOR;
    file->segment->minor = FASTCLOCK_LAYOUT_MINOR;
    file->segment->timeline.history_capacity = file->first_capacity;
    memcpy(file->segment->boot_id, file->boot_id, sizeof file->boot_id);
    if (file->predecessor)
        publisher_inherit(file->segment, file->predecessor);

    /* It may be someone's own file, named by mistake. */
    const struct name aside = with_suffix(file->path, LONGEST_SUFFIX);
    if (keep_old && rename(file->path, aside.text) == 0)
        log_event(EVENT_SEGMENT, LOG_WARNING, "%s was not a usable segment; moved it to %s",
                  file->path, aside.text);
    if (rename(draft.text, file->path) != 0) {
        complain("cannot put %s in place: %s", file->path, strerror(errno));
        unlink(draft.text);
        return false;
    }
    return true;
}

static bool is_ours_alone(const struct stat *info)
{
    return info->st_uid == geteuid() && !(info->st_mode & (S_IWGRP | S_IWOTH));
}

static bool reuse_or_create(struct segment_file *file, uint32_t capacity)
{
    AUTO_CLOSE int descriptor = open(file->path, OPEN_FLAGS);
    struct fastclock_segment header = {0};
    struct stat info;

    if (descriptor < 0)
        return create(file, capacity, errno != ENOENT);
    if (!lock_segment_itself(descriptor)) {
        report_other_daemon(file);
        return false;
    }
    if (fstat(descriptor, &info) != 0 || pread(descriptor, &header, sizeof header, 0) < 0 ||
        segment_check(&header, (uint64_t)info.st_size) != FASTCLOCK_REASON_FAST)
        return create(file, capacity, true);
    if (!is_ours_alone(&info) || memcmp(header.boot_id, file->boot_id, sizeof file->boot_id) != 0)
        return create(file, capacity, false);

    file->descriptor = take_descriptor(&descriptor);
    file->first_capacity = header.timeline.history_capacity;
    return segment_make_room(file, file->first_capacity) && segment_make_room(file, capacity) &&
           map(file);
}

enum segment_outcome segment_open(struct segment_file *file, const char *path,
                                  uint32_t history_capacity,
                                  const struct fastclock_segment *predecessor)
{
    struct stat info;

    *file = (struct segment_file){
        .path = path, .predecessor = predecessor, .lock = -1, .descriptor = -1};
    service_boot_id(file->boot_id);
    if (strlen(path) + sizeof LONGEST_SUFFIX > PATH_MAX) {
        complain("the segment's path is too long (see --segment)");
        return SEGMENT_FAILED;
    }
    if (lstat(path, &info) == 0 && !S_ISREG(info.st_mode)) {
        complain("%s is not a regular file; remove it or name another (see --segment)", path);
        return SEGMENT_FAILED;
    }
    if (!prepare_directory(path) || !take_lock(file) || !reuse_or_create(file, history_capacity)) {
        const enum segment_outcome outcome = file->is_taken ? SEGMENT_TAKEN : SEGMENT_FAILED;
        segment_close(file);
        return outcome;
    }
    fchmod(file->descriptor, SEGMENT_MODE);
    fstat(file->descriptor, &file->made);
    return SEGMENT_OPENED;
}

struct fastclock_segment *segment_copy(const struct segment_file *file)
{
    const size_t bytes = segment_bytes(file->capacity);
    struct fastclock_segment *copy = malloc(bytes);

    if (!copy || pread(file->descriptor, copy, bytes, 0) != (ssize_t)bytes) {
        free(copy);
        return NULL;
    }
    copy->timeline.history_capacity = file->capacity;
    return copy;
}

void segment_close(struct segment_file *file)
{
    FASTCLOCK_STORE(mapping.address, NULL);
    if (file->segment)
        munmap(file->segment, segment_bytes(HISTORY_MAX_CAPACITY));
    close_descriptor(&file->descriptor);
    close_descriptor(&file->lock);
    *file = (struct segment_file){.lock = -1, .descriptor = -1};
}

static bool is_still_at(const char *path, int descriptor, struct stat *info)
{
    struct stat named;

    return fstat(descriptor, info) == 0 && stat(path, &named) == 0 &&
           named.st_dev == info->st_dev && named.st_ino == info->st_ino;
}

void segment_discard(struct segment_file *file)
{
    struct stat info;

    if (is_still_at(file->path, file->descriptor, &info))
        unlink(file->path);
    segment_close(file);
}

const char *segment_change(const struct segment_file *file, char *text, size_t size)
{
    const struct stat *made = &file->made;
    struct stat now;

    if (!is_still_at(file->path, file->descriptor, &now))
        return "was deleted or replaced";
    if (now.st_size != made->st_size)
        snprintf(text, size, "was given a size of %jd bytes", (intmax_t)now.st_size);
    else if (now.st_mode != made->st_mode)
        snprintf(text, size, "was given the mode %04o", now.st_mode & ALLPERMS);
    else if (now.st_uid != made->st_uid || now.st_gid != made->st_gid)
        snprintf(text, size, "was given the owner %u:%u", now.st_uid, now.st_gid);
    else
        return FASTCLOCK_LOAD(mapping.was_cut_short) ? "was cut short" : NULL;
    return text;
}

void segment_keep_locks(struct segment_file *file)
{
    struct stat info;

    lock_segment_itself(file->descriptor);
    if (is_still_at(with_suffix(file->path, ".lock").text, file->lock, &info))
        return;
    close_descriptor(&file->lock);
    if (!take_lock(file)) {
        close_descriptor(&file->lock);
        file->lock = -1;
    }
}
