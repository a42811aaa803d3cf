/* A user's program, for the scripts: it reads every clock, first of all in a constructor, and from
 * two threads. It prints why it is fast or not, and its realtime in seconds. It fails if a clock
 * is over a millisecond from what clock_gettime tells this process. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <fastclock.h>

#define SLACK_NS 1000000

static int64_t libc_ns(clockid_t clock_id)
{
    struct timespec time;

    clock_gettime(clock_id, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static void check(clockid_t before_id, int64_t (*ours)(void), clockid_t after_id)
{
    const int64_t before_ns = libc_ns(before_id);
    const int64_t ns = ours();

    if (ns < before_ns - SLACK_NS || ns > libc_ns(after_id) + SLACK_NS) {
        fprintf(stderr, "clock %d is %lld ns off\n", (int)before_id, (long long)(ns - before_ns));
        _exit(EXIT_FAILURE);
    }
}

static int64_t from_span(void)
{
    struct fastclock_span span;

    fastclock_span_start(&span);
    return span.start_realtime_ns + fastclock_span_elapsed_ns(&span);
}

static int64_t from_snapshot(void)
{
    struct fastclock_snapshot snapshot;

    fastclock_snapshot_init(&snapshot);
    return fastclock_snapshot_realtime_ns(&snapshot);
}

static int64_t from_counter(void)
{
    const uint64_t counter = fastclock_counter();
    int64_t ns;

    return fastclock_counter_to_realtime(&counter, &ns, 1) ? ns : fastclock_realtime_ordered_ns();
}

static void *check_all(void *unused)
{
    for (int round = 0; round < 30; round++, usleep(1000)) {
        check(CLOCK_REALTIME, fastclock_realtime_ns, CLOCK_REALTIME);
        check(CLOCK_MONOTONIC, fastclock_monotonic_ordered_ns, CLOCK_MONOTONIC);
        check(CLOCK_BOOTTIME, fastclock_boottime_ns, CLOCK_BOOTTIME);
        check(CLOCK_TAI, fastclock_tai_ns, CLOCK_TAI);
        check(CLOCK_REALTIME, from_span, CLOCK_REALTIME);
        check(CLOCK_REALTIME, from_snapshot, CLOCK_REALTIME);
        check(CLOCK_REALTIME, from_counter, CLOCK_REALTIME);
        check(CLOCK_REALTIME_COARSE, fastclock_realtime_coarse_ns, CLOCK_REALTIME);
    }
    return unused;
}

__attribute__((constructor(101))) static void before_main(void)
{
    if (!getenv("PROBE_THREADS_FIRST"))
        check(CLOCK_REALTIME, fastclock_realtime_ns, CLOCK_REALTIME);
}

int main(void)
{
    struct fastclock_status_info status;
    pthread_t other;

    if (pthread_create(&other, NULL, check_all, NULL) != 0)
        return EXIT_FAILURE;
    check_all(NULL);
    pthread_join(other, NULL);

    /* A busy machine can make the daemon miss an epoch. */
    for (int tries = 0; fastclock_status(&status) != FASTCLOCK_SOURCE_COUNTER && tries < 100;
         tries++)
        usleep(2000);
    printf("%s %lld\n", fastclock_reason_name(status.reason),
           (long long)(fastclock_realtime_ns() / 1000000000));
    return EXIT_SUCCESS;
}
