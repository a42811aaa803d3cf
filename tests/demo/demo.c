/* What ./dev run shows: several processes on one clock, and what a read costs. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon.h"
#include "witness.h"

#define READERS 4
#define BATCH_READS 20000

/* The least over many batches, since the machine's noise only ever adds. */
#define COST_NS(read)                                                               \
    __extension__({                                                                 \
        int64_t least_ns = INT64_MAX;                                               \
        for (int batch = 0; batch < 200; batch++) {                                 \
            const int64_t start_ns = kernel_ns(CLOCK_MONOTONIC);                    \
            for (int i = 0; i < BATCH_READS; i++)                                   \
                __asm__ __volatile__("" : : "r"(read) : "memory");                  \
            least_ns = earlier_of(least_ns, kernel_ns(CLOCK_MONOTONIC) - start_ns); \
        }                                                                           \
        (double)least_ns / BATCH_READS;                                             \
    })

static bool tell_time(uint64_t counter)
{
    struct fastclock_status_info status;
    int64_t ns;

    for (int tries = 0; fastclock_status(&status) != FASTCLOCK_SOURCE_COUNTER && tries < 500;
         tries++)
        sleep_ms(1);
    if (status.source != FASTCLOCK_SOURCE_COUNTER ||
        !fastclock_counter_to_realtime(&counter, &ns, 1))
        return false;
    printf("  process %-7d %" PRId64 ".%09" PRId64 " s   now %+3" PRId64
           " ns from the kernel's clock\n",
           (int)getpid(), ns / NS_PER_S, ns % NS_PER_S, status.distance_ns);
    return fflush(stdout) == 0;
}

static bool show_agreement(void)
{
    const uint64_t counter = fastclock_counter();
    struct court *court = court_open();
    pid_t pids[READERS];
    int status = 0;

    printf("\n%d processes each attach, and say what time counter value %" PRIu64 " was:\n",
           READERS, counter);
    fflush(stdout);
    for (int i = 0; i < READERS && status == 0; i++) {
        const pid_t reader = fork();
        if (reader == 0)
            _exit(!tell_time(counter));
        waitpid(reader, &status, 0);
    }

    court_call(court, READERS, 0, pids);
    sleep_ms(1000);
    const struct witness total = court_adjourn(court, READERS, pids);
    printf("\nThey race for a second: %" PRId64 " ordered reads, %" PRId64 " steps back, %" PRId64
           " beyond the stated bound.\n",
           total.reads, total.steps_back, total.beyond_bound);
    return status == 0 && total.steps_back == 0;
}

static void show_speed(void)
{
    struct timespec time;
    const double kernel_cost_ns = COST_NS(clock_gettime(CLOCK_REALTIME, &time));
    const double our_cost_ns = COST_NS(fastclock_realtime_ns());

    printf("\n  clock_gettime          %5.1f ns a read\n", kernel_cost_ns);
    printf("  fastclock_realtime_ns  %5.1f ns, %.1f times as fast\n", our_cost_ns,
           kernel_cost_ns / our_cost_ns);
    printf("  the bare counter       %5.1f ns\n", COST_NS(fastclock_counter()));
}

int main(void)
{
    if (!show_agreement())
        return EXIT_FAILURE;
    show_speed();
    return EXIT_SUCCESS;
}
