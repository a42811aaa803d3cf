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
    if (reader->history_map)
        reader->history_map =
            &reader->history_maps[reader->history_map - parent->reader.history_maps];
    fastclock_after_fork(reader);
}

struct reader *process_reader(struct process *process)
{
    const bool was_busy = machine.busy;

    machine.busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (process->window_file)
        memcpy(&process->window, process->window_file,
               offsetof(struct fastclock_segment, reserved));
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
int (*fastclock_system_vdso_gettime)(clockid_t, struct timespec *) = simulated_gettime;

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
enum fastclock_reason fastclock_system_open(struct opened_file *file)
{
    *file = (struct opened_file){.inode = (uintptr_t)machine.segment, .bytes = machine.file_bytes};
    return machine.segment ? FASTCLOCK_REASON_FAST : FASTCLOCK_REASON_SEGMENT_MISSING;
}

void fastclock_system_close(const struct opened_file *file)
{
    (void)file;
}

bool fastclock_system_map_window(struct fastclock_window *window, const struct opened_file *file)
{
    struct process *process = (struct process *)window;

    process->window_file =
        (const void *)(uintptr_t)file->inode; // NOLINT(performance-no-int-to-ptr)
    process_reader(process);
    return true;
}

bool fastclock_system_map_history(struct history_map *history_map,
                                  const struct fastclock_window *window,
                                  const struct opened_file *file, size_t bytes)
{
    (void)file;
    *history_map =
        (struct history_map){((const struct process *)window)->window_file, bytes, bytes};
    return true;
}

void fastclock_system_blank_history(const struct history_map *history_map)
{
    (void)history_map;
}
