#include "witness.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon.h"

#define BURST_READS 200
#define BURSTS_BETWEEN_FORKS 50

struct court *court_open(void)
{
    struct court *court =
        mmap(NULL, sizeof *court, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (court == MAP_FAILED)
        abort();
    return court;
}

static int64_t stated_bound_ns(void)
{
    struct fastclock_status_info status;

    fastclock_status(&status);
    return status.error_bound_ns;
}

static void read_once(struct court *court, struct witness *witness)
{
    const int64_t changeovers = FASTCLOCK_LOAD(court->changeovers);
    const int64_t before_ns = kernel_ns(CLOCK_MONOTONIC);
    int64_t others_ns = FASTCLOCK_LOAD(court->latest_ns);
    const int64_t ns = fastclock_monotonic_ordered_ns();
    const int64_t outside_ns = later_of(before_ns - ns, ns - kernel_ns(CLOCK_MONOTONIC));

    const int64_t coarse_ns = fastclock_monotonic_coarse_ns();
    const bool must_agree = witness->attached && changeovers % 2 == 0 &&
                            FASTCLOCK_LOAD(court->changeovers) == changeovers;

    witness->steps_back += ns < witness->latest_ns || (must_agree && ns < others_ns) ||
                           coarse_ns < witness->latest_coarse_ns;
    witness->latest_coarse_ns = coarse_ns;
    witness->latest_ns = ns;
    while (must_agree && others_ns < ns &&
           !__atomic_compare_exchange_n(&court->latest_ns, &others_ns, ns, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;

    /* The bound stated before the burst, or failing that the one stated now. */
    if (outside_ns > witness->bound_ns) {
        witness->bound_ns = stated_bound_ns();
        witness->beyond_bound += outside_ns > witness->bound_ns;
    }
    witness->worst_ns = later_of(witness->worst_ns, outside_ns);

    const bool fast = fastclock_is_fast();
    witness->attached |= fast;
    witness->fast_reads += fast;
    witness->reads++;
}

void witness_burst(struct court *court, struct witness *witness)
{
    witness->bound_ns = stated_bound_ns();
    for (int i = 0; i < BURST_READS; i++)
        read_once(court, witness);
}

/* The child takes the witness's place for one burst. */
static void burst_in_child(struct court *court, struct witness *witness)
{
    const struct witness parents = *witness;
    const pid_t child = fork();
    int status = 0;

    if (child == 0) {
        witness_burst(court, witness);
        _exit(EXIT_SUCCESS);
    }
    waitpid(child, &status, 0);
    witness->steps_back += status != 0;
    witness->latest_ns = parents.latest_ns;
    witness->latest_coarse_ns = parents.latest_coarse_ns;
    witness->attached = parents.attached;
}

void court_call(struct court *court, int count, int64_t pause_ms, pid_t *pids)
{
    for (int i = 0; i < count; i++) {
        const int number = court->called++;
        struct witness *witness = &court->witnesses[number];

        pids[i] = fork();
        if (pids[i] < 0) {
            perror("cannot start a reader");
            exit(EXIT_FAILURE);
        }
        if (pids[i] > 0)
            continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        do {
            witness_burst(court, witness);
            if ((++witness->bursts + number) % BURSTS_BETWEEN_FORKS == 0)
                burst_in_child(court, witness);
            if (pause_ms > 0)
                sleep_ms(pause_ms);
        } while (!FASTCLOCK_LOAD(court->adjourned));
        _exit(EXIT_SUCCESS);
    }
}

struct witness court_adjourn(struct court *court, int count, const pid_t *pids)
{
    struct witness total = {0};

    FASTCLOCK_STORE(court->adjourned, true);
    for (int i = 0; i < count; i++) {
        const struct witness *witness = &court->witnesses[i];
        int status = 1;
        waitpid(pids[i], &status, 0);
        total.reads += witness->reads;
        total.fast_reads += witness->fast_reads;
        total.steps_back += witness->steps_back + (status != 0);
        total.beyond_bound += witness->beyond_bound;
        total.worst_ns = later_of(total.worst_ns, witness->worst_ns);
    }
    return total;
}
