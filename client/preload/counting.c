#include "counting.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

static struct call_counts *counts;
THREAD_LOCAL struct counting_thread this_thread;

/* A child of fork keeps the mapping, and a new program finds the file again. */
void start_counting(void)
{
    const char *path = secure_getenv(CALL_COUNTS_VARIABLE);
    const int descriptor = path ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    struct call_counts *mapped = MAP_FAILED;

    if (descriptor < 0)
        return;
    /* The mapping keeps this lock, by which the tool knows that a process is still counting. */
    flock(descriptor, LOCK_SH | LOCK_NB);
    if (lseek(descriptor, 0, SEEK_END) == sizeof *mapped)
        mapped = mmap(NULL, sizeof *mapped, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (mapped == MAP_FAILED)
        return;
    __atomic_fetch_add(&mapped->programs, 1, __ATOMIC_RELAXED);
    FASTCLOCK_STORE(counts, mapped);
}

/* The parent goes on using the tally that the child has inherited. */
void count_afresh_after_fork(void)
{
    this_thread = (struct counting_thread){0};
}

void count_without_own_tally(unsigned clock, bool is_fast)
{
    struct call_counts *shared = FASTCLOCK_LOAD(counts);
    struct call_tally *tally = this_thread.shared_tally;

    if (!shared)
        return;
    if (!tally) {
        const uint64_t number = __atomic_fetch_add(&shared->threads, 1, __ATOMIC_RELAXED);
        if (number < OWN_TALLIES)
            tally = this_thread.own_tally = &shared->tallies[number];
        else
            tally = this_thread.shared_tally =
                &shared->tallies[OWN_TALLIES + number % SHARED_TALLIES];
    }
    __atomic_fetch_add(is_fast ? &tally->fast[clock] : &tally->slow[clock], 1, __ATOMIC_RELAXED);
}
