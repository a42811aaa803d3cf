/* hog CPU SECONDS [PID]: a real-time loop takes that CPU, while this process reads the coarse clock
 * on another. With PID, it kills that process as soon as the loop runs. It prints the longest that
 * the clock stood, in milliseconds. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/ns.h"
#include "daemon.h"
#include "host/affinity.h"

static void move_to(int cpu)
{
    const struct cpus one = only_cpu(cpu);

    if (confine_thread(pthread_self(), &one) != 0)
        abort();
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return EXIT_FAILURE;

    const int cpu = (int)strtol(argv[1], NULL, 10);
    const int64_t end_ns = kernel_ns(CLOCK_MONOTONIC) + strtol(argv[2], NULL, 10) * NS_PER_S;
    int64_t longest_ns = 0;
    int started[2], status = 1;

    move_to(cpu == 0);
    fastclock_monotonic_coarse_ns();
    if (pipe(started) != 0)
        return EXIT_FAILURE;
    if (fork() == 0) {
        move_to(cpu);
        if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 50}) != 0)
            _exit(EXIT_FAILURE);
        close(started[1]);
        while (kernel_ns(CLOCK_MONOTONIC) < end_ns)
            continue;
        _exit(EXIT_SUCCESS);
    }
    close(started[1]);
    if (read(started[0], &status, 1) == 0 && argc > 3)
        kill((pid_t)strtol(argv[3], NULL, 10), SIGKILL);
    for (int64_t now_ns; (now_ns = kernel_ns(CLOCK_MONOTONIC)) < end_ns; sleep_ms(1))
        longest_ns = later_of(longest_ns, now_ns - fastclock_monotonic_coarse_ns());
    wait(&status);
    printf("%lld\n", (long long)(longest_ns / NS_PER_MS));
    return status != 0;
}
