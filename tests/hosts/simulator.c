/* A program that defines clock_gettime, as a deterministic simulator does. It passes real time
 * through until a thread begins to simulate. It prints the library's reason, and fails if a time is
 * not its own. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fastclock.h>

static _Thread_local int64_t simulated_ns;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int clock_gettime(clockid_t clock_id, struct timespec *time)
{
    if (simulated_ns == 0)
        return (int)syscall(SYS_clock_gettime, clock_id, time);
    *time = (struct timespec){simulated_ns / 1000000000, simulated_ns % 1000000000};
    return 0;
}

/* The threads' times are 1 ms apart, and begin at the present, where a clamp would confuse them. */
static void *simulate(void *start_ns)
{
    struct fastclock_span span;

    simulated_ns = *(int64_t *)start_ns;
    for (int round = 0; round < 2000; round++) {
        fastclock_span_start(&span);
        simulated_ns += 250;
        if (fastclock_span_elapsed_ns(&span) != 250 || fastclock_realtime_ns() != simulated_ns ||
            fastclock_monotonic_coarse_ns() != simulated_ns ||
            fastclock_realtime_coarse_ns() != simulated_ns)
            exit(EXIT_FAILURE);
    }
    return NULL;
}

int main(void)
{
    struct fastclock_status_info status;

    for (int round = 0; round < 20; round++) {
        int64_t start_ns = fastclock_monotonic_coarse_ns() - round % 2 * INT64_C(1000000);
        pthread_t thread;

        fastclock_realtime_coarse_ns();
        if (pthread_create(&thread, NULL, simulate, &start_ns) != 0)
            return EXIT_FAILURE;
        pthread_join(thread, NULL);
    }
    fastclock_status(&status);
    puts(fastclock_reason_name(status.reason));
    return EXIT_SUCCESS;
}
