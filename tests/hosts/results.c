/* Branches on every result that the library writes, for MemorySanitizer to judge. */
#include <fastclock/calibration.h>
#include <stdio.h>
#include <stdlib.h>

static void use(int64_t value)
{
    if (value == 42)
        puts("42");
}

static void use_saved_calibration(uint64_t counter)
{
    struct fastclock_calibration *calibration = fastclock_calibration_new();
    unsigned char block[FASTCLOCK_BLOCK_BYTES];
    const size_t bytes = fastclock_save_calibration(&(struct fastclock_saver){0}, block);
    int64_t ns;

    if (bytes > 0 && fastclock_calibration_add_bytes(calibration, block, bytes) == 0) {
        use(block[bytes - 1]);
        use(fastclock_calibration_run(calibration, 1)->end_realtime_ns);
        fastclock_calibration_to_realtime(calibration, &counter, &ns, 1);
        use(ns);
    }
    fastclock_calibration_free(calibration);
}

int main(void)
{
    struct fastclock_status_info status;
    struct fastclock_snapshot snapshot;
    struct fastclock_interval interval;
    struct timespec time;
    int64_t ns[2];

    use(fastclock_realtime_coarse_ns());
    fastclock_true_time(&interval);
    use(interval.latest_ns);
    fastclock_snapshot_init(&snapshot);
    use(fastclock_snapshot_realtime_ns(&snapshot));
    fastclock_gettime(CLOCK_REALTIME, &time);
    use(time.tv_sec);

    const uint64_t counter = fastclock_counter();
    fastclock_counter_to_realtime(&counter, ns, 1);
    fastclock_counter_to_monotonic(&counter, ns + 1, 1);
    use(ns[0] - ns[1]);
    use_saved_calibration(counter);
    fastclock_status(&status);
    use(status.error_bound_ns + status.detail[0]);
    return EXIT_SUCCESS;
}
