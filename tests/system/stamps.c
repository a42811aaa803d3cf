/* stamps COUNT: that many counter values, a millisecond apart, each with its realtime from the
 * converter. It fails if the batch calls or the clock disagree with that. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/ns.h"
#include "daemon.h"

/* A bridged epoch is an estimate of what the kernel said. */
#define SLACK_NS (20 * NS_PER_US)
#define PATIENCE_MS 20000

int main(int argc, char **argv)
{
    struct fastclock_converter converter = {0};
    int waited_ms = 0;

    for (long left = argc == 2 ? strtol(argv[1], NULL, 10) : 0; left > 0; sleep_ms(1)) {
        const int64_t before_ns = fastclock_monotonic_ordered_ns();
        const uint64_t counter = fastclock_counter_ordered();
        const int64_t after_ns = fastclock_monotonic_ordered_ns();
        const int64_t ns = fastclock_convert_realtime_ns(&converter, counter);
        if (ns == FASTCLOCK_PENDING_NS || ns == FASTCLOCK_UNKNOWN_NS) {
            if (++waited_ms == PATIENCE_MS)
                return EXIT_FAILURE;
            continue;
        }

        const int64_t monotonic_ns = fastclock_convert_monotonic_ns(&converter, counter);
        int64_t batch_ns[2];
        fastclock_counter_to_realtime(&counter, &batch_ns[0], 1);
        fastclock_counter_to_monotonic(&counter, &batch_ns[1], 1);
        if (batch_ns[0] != ns || batch_ns[1] != monotonic_ns ||
            monotonic_ns < before_ns - SLACK_NS || monotonic_ns > after_ns + SLACK_NS)
            return EXIT_FAILURE;
        printf("%" PRIu64 " %" PRId64 "\n", counter, ns);
        left--;
    }
    return EXIT_SUCCESS;
}
