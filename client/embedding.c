#include "embedding.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "client/core/attach.h"
#include "process.h"

static int libc_gettime(clockid_t clock_id, struct timespec *time)
{
    return FASTCLOCK_LOAD(fastclock_system_gettime)(clock_id, time);
}

/* It reads a copy, since a mapping that is made and dropped would interrupt the other threads. */
static enum fastclock_reason find_daemon(void)
{
    struct fastclock_segment copy = {0};
    struct opened_file file;

    if (!begin_mapping(own, true))
        return FASTCLOCK_REASON_NO_RESOURCES;

    const enum fastclock_reason reason =
        FASTCLOCK_LOAD(own->no_retry) ? FASTCLOCK_REASON_NO_RETRY : fastclock_system_open(&file);
    if (reason == FASTCLOCK_REASON_FAST) {
        syscall(SYS_pread64, file.descriptor, &copy, sizeof copy, 0L);
        fastclock_system_close(&file);
    }
    end_mapping(own);
    if (fastclock_clocks_are_faked())
        return FASTCLOCK_REASON_PROGRAM_CLOCK;
    return reason == FASTCLOCK_REASON_FAST ? fastclock_daemons_reason(&copy) : reason;
}

/* mremap(2): with an old size of 0, it makes another mapping of the same memory. */
static bool show_in_window(const struct fastclock_segment *segment, size_t bytes)
{
    void *window = &fastclock_process_window;

    if (syscall(SYS_mremap, segment, 0L, sizeof *segment, MREMAP_MAYMOVE | MREMAP_FIXED, window) ==
        -1) {
        /* A failure may have left a hole. */
        (void)!mmap(window, sizeof *segment, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                    0);
        return false;
    }
    syscall(SYS_mprotect, window, sizeof *segment, PROT_READ);
    fastclock_watch_window(own, &(struct opened_file){.bytes = bytes}, true);
    FASTCLOCK_STORE(own->file_reason, FASTCLOCK_REASON_FAST);
    return true;
}

static bool attach_embedded(const struct fastclock_segment *segment, size_t bytes,
                            void (*end)(void))
{
    if (!begin_mapping(own, true))
        return false;

    /* The exchange and the load pair with those of fastclock_attach_last_time. */
    void (*none)(void) = NULL;
    const bool is_first = REPLACE(own->end_embedded, none, end);
    bool is_attached = is_first && !__atomic_load_n(&own->no_retry, __ATOMIC_SEQ_CST);

    while (is_attached && !fastclock_leave_window(own, true))
        continue;
    is_attached = is_attached && show_in_window(segment, bytes);
    if (is_first && !is_attached)
        FASTCLOCK_STORE(own->end_embedded, NULL);
    end_mapping(own);
    return is_attached;
}

static void detach_embedded(void)
{
    fastclock_try_attach(own);
    FASTCLOCK_STORE(own->end_embedded, NULL);
}

static bool is_embedded(void)
{
    return fastclock_is_kept_embedded(own);
}

static bool has_thread(void)
{
    return FASTCLOCK_LOAD(own->end_embedded) != NULL;
}

const struct fastclock_embedding *fastclock_embedding(void)
{
    static const struct fastclock_embedding embedding = {
        libc_gettime, find_daemon, attach_embedded, detach_embedded, is_embedded, has_thread};

    return &embedding;
}
