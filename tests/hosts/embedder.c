/* Embeds the clock, and reads and converts on several threads. It prints why it cannot, or else
 * "fast, embedded". Some threads are still reading when it exits. */
#include <fastclock/embedded.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *keep_reading(void *unused)
{
    for (int64_t last_ns = 0, ns;; usleep(100)) {
        fastclock_embed();
        if ((ns = fastclock_monotonic_ns()) < last_ns)
            abort();
        last_ns = ns;
        fastclock_counter_to_realtime(&(uint64_t){fastclock_counter()}, &ns, 1);
    }
    return unused;
}

int main(void)
{
    const enum fastclock_reason reason = fastclock_embed();
    pthread_t thread;

    if (reason != FASTCLOCK_REASON_FAST)
        return puts(fastclock_reason_name(reason)) < 0;
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, keep_reading, NULL);
    /* Long enough for the thread to look for a daemon. */
    usleep(1200000);
    for (int waits = 0; waits < 10000; waits++, usleep(1000))
        if (fastclock_is_fast() && fastclock_is_embedded())
            return puts("fast, embedded") < 0;
    return EXIT_FAILURE;
}
