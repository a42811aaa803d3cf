#include "process.h"

#include "client/core/coarse.h"
#include "client/core/fine.h"
#include "client/core/fork.h"
#include "machine.h"

void process_start(struct process *process)
{
    *process = (struct process){.reader = {.window = &process->window, .view = &process->view}};
}

void process_fork(struct process *parent, struct process *child)
{
    struct reader *reader = &child->reader;

    fastclock_before_fork(process_reader(parent));
    *child = *parent;
    reader->window = &child->window;
    reader->view = &child->view;
    if (reader->archive)
        reader->archive = &reader->archives[reader->archive - parent->reader.archives];
    fastclock_after_fork(reader);
}

struct reader *process_reader(struct process *process)
{
    const bool was_busy = machine.busy;

    machine.busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (process->shown)
        memcpy(&process->window, process->shown, offsetof(struct fastclock_segment, reserved));
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    machine.busy = was_busy;
    return &process->reader;
}

int64_t process_ns(struct process *process, enum fastclock_clock clock, bool *hit)
{
    struct reader *reader = process_reader(process);
    int64_t ns;

    *hit = fastclock_window_read(reader->window, clock, true, &ns, NULL);
    return *hit ? ns : reader_ns(reader, reader->window, clock);
}

int64_t process_coarse_ns(struct process *process, enum fastclock_clock clock, bool *hit)
{
    struct reader *reader = process_reader(process);
    int64_t ns;

    *hit = fastclock_window_read_coarse(reader->window, clock, &ns);
    return *hit ? ns : reader_coarse_ns(reader, reader->window, clock);
}

static int simulated_gettime(clockid_t clock_id, struct timespec *time)
{
    *time = ns_timespec(host_clock_ns(clock_id));
    return 0;
}

int (*fastclock_system_gettime)(clockid_t, struct timespec *) = simulated_gettime;
int (*fastclock_system_bare_gettime)(clockid_t, struct timespec *) = simulated_gettime;

uint64_t fastclock_system_counter(void)
{
    return host_counter();
}

uint64_t simulated_counter(void)
{
    return host_counter();
}

void fastclock_system_sleep(int64_t ns)
{
    machine.now_ns += ns;
}

/* A file's inode is its address. */
enum fastclock_reason fastclock_system_open(struct segment_file *file)
{
    *file = (struct segment_file){.inode = (uintptr_t)machine.segment, .bytes = machine.file_bytes};
    return machine.segment ? FASTCLOCK_REASON_FAST : FASTCLOCK_REASON_SEGMENT_MISSING;
}

void fastclock_system_close(const struct segment_file *file)
{
    (void)file;
}

bool fastclock_system_show(struct fastclock_window *window, const struct segment_file *file)
{
    struct process *process = (struct process *)window;

    process->shown = (const void *)(uintptr_t)file->inode; // NOLINT(performance-no-int-to-ptr)
    process_reader(process);
    return true;
}

bool fastclock_system_archive(struct archive *archive, const struct fastclock_window *window,
                              const struct segment_file *file, size_t bytes)
{
    (void)file;
    *archive = (struct archive){((const struct process *)window)->shown, bytes, bytes};
    return true;
}

void fastclock_system_blank(const struct archive *archive)
{
    (void)archive;
}
