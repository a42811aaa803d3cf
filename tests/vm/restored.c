/* A program for CRIU to checkpoint and restore. It compares its monotonic clock with the kernel's
 * until SIGTERM, and then prints what it saw. With -DUNMODIFIED it is for the preload library.
 * go/main.go is the same in Go. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/ns.h"

static volatile sig_atomic_t is_stopping;

static void stop(int number)
{
    is_stopping = number;
}

static int64_t our_ns(void)
{
#ifdef UNMODIFIED
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return timespec_ns(now);
#else
    return fastclock_monotonic_ns();
#endif
}

static int64_t system_call_ns(void)
{
    struct timespec now;

    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return timespec_ns(now);
}

int main(void)
{
    int64_t last_ns = 0, back_ns = 0, furthest_ns = 0, off_ns = 0, longest_off_ns = 0;
    int64_t right_at_ns = system_call_ns();

    signal(SIGTERM, stop);
    while (!is_stopping) {
        const int64_t before_ns = system_call_ns(), ns = our_ns(), after_ns = system_call_ns();
        off_ns = later_of(later_of(before_ns - ns, ns - after_ns), 0);
        if (off_ns < NS_PER_MS)
            right_at_ns = after_ns;
        longest_off_ns = later_of(longest_off_ns, before_ns - right_at_ns);
        furthest_ns = later_of(furthest_ns, off_ns);
        back_ns = later_of(back_ns, last_ns - ns);
        last_ns = ns;
        usleep(5000);
    }
    printf("{\"back_ns\": %" PRId64 ", \"furthest_ns\": %" PRId64 ", \"longest_off_ns\": %" PRId64
           ", \"last_off_ns\": %" PRId64 "}\n",
           back_ns, furthest_ns, longest_off_ns, off_ns);
    return 0;
}
