#include "counting.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct call_counts *counts;

/* A child of fork keeps the mapping, and a new program finds the file again. */
void start_counting(void)
{
    const char *path = secure_getenv(CALL_COUNTS_VARIABLE);
    const int descriptor = path ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    struct call_counts *mapped = MAP_FAILED;

    if (descriptor < 0)
        return;
    if (lseek(descriptor, 0, SEEK_END) == sizeof *mapped)
        mapped = mmap(NULL, sizeof *mapped, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (mapped == MAP_FAILED)
        return;
    __atomic_fetch_add(&mapped->programs, 1, __ATOMIC_RELAXED);
    FASTCLOCK_STORE(counts, mapped);
}

void count_call(unsigned clock)
{
    struct call_counts *shared = FASTCLOCK_LOAD(counts);
    const int saved_errno = errno;

    if (!shared)
        return;
    const unsigned cpu = (unsigned)sched_getcpu() % COUNTED_CPUS;
    const bool is_fast =
        clock != OTHER_CLOCKS && (uint32_t)FASTCLOCK_LOAD(fastclock_process_window.gate) != 0;
    __atomic_fetch_add(is_fast ? &shared->cpus[cpu].fast[clock] : &shared->cpus[cpu].slow[clock], 1,
                       __ATOMIC_RELAXED);
    errno = saved_errno;
}
