#include "process.h"

#include "client/core/coarse.h"
#include "client/core/fine.h"
#include "client/core/lease.h"
#include "machine.h"

/* The process whose code is running, and so whose clocks the machine gives. */
static const struct process *running;

int64_t process_own_ns(const struct process *process, enum fastclock_clock clock)
{
    return true_ns(clock) + process->namespace_ns[clock] + process->faked_ns[clock];
}

void process_start(struct process *process)
{
    *process = (struct process){.reader = {.window = &process->window}};
}

void process_fork(struct process *parent, struct process *child)
{
    struct reader *reader = &child->reader;

    process_reader(parent);
    *child = *parent;
    reader->window = &child->window;
    if (reader->history_map)
        reader->history_map =
            &reader->history_maps[reader->history_map - parent->reader.history_maps];
    fastclock_end_lease_after_fork(reader);
}

struct reader *process_reader(struct process *process)
{
    const bool was_busy = machine.busy;

    machine.busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    running = process;
    if (process->window_file)
        memcpy(&process->window, process->window_file,
               offsetof(struct fastclock_segment, daemon_memory));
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

static enum fastclock_clock clock_of(clockid_t clock_id)
{
    if (clock_id == CLOCK_REALTIME || clock_id == CLOCK_REALTIME_COARSE)
        return FASTCLOCK_REALTIME;
    if (clock_id == CLOCK_BOOTTIME)
        return FASTCLOCK_BOOTTIME;
    return clock_id == CLOCK_TAI ? FASTCLOCK_TAI : FASTCLOCK_MONOTONIC;
}

static int give_time(clockid_t clock_id, bool is_faked, struct timespec *time)
{
    const int64_t host_ns = host_clock_ns(clock_id);

    /* The single-stepper need not stop in here. */
    machine.busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    *time = ns_timespec(host_ns + running->namespace_ns[clock_of(clock_id)] +
                        (is_faked ? running->faked_ns[clock_of(clock_id)] : 0));
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    machine.busy = false;
    return 0;
}

static int libc_gettime(clockid_t clock_id, struct timespec *time)
{
    return give_time(clock_id, true, time);
}

static int vdso_gettime(clockid_t clock_id, struct timespec *time)
{
    return give_time(clock_id, false, time);
}

int (*fastclock_system_gettime)(clockid_t, struct timespec *) = libc_gettime;
int (*fastclock_system_vdso_gettime)(clockid_t, struct timespec *) = vdso_gettime;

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

/* A file's descriptor is its address. Inodes count from 1 in each boot, as on a tmpfs. */
enum fastclock_reason fastclock_system_open(struct opened_file *file)
{
    *file = (struct opened_file){.descriptor = (intptr_t)machine.segment,
                                 .inode = machine.files_made,
                                 .bytes = machine.file_bytes};
    return machine.segment ? FASTCLOCK_REASON_FAST : FASTCLOCK_REASON_SEGMENT_MISSING;
}

bool fastclock_system_has_folder(void)
{
    return true;
}

void fastclock_system_close(const struct opened_file *file)
{
    (void)file;
}

bool fastclock_system_map_window(struct fastclock_window *window, const struct opened_file *file)
{
    struct process *process = (struct process *)window;

    process->window_file = (const void *)file->descriptor; // NOLINT(performance-no-int-to-ptr)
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
