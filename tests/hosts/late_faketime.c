/* late_faketime 0|1|2: turns libfaketime on after its first reads, and prints how many days back a
 * fine read, a coarse one or libc's is a second later. */
#include <fastclock.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int64_t by_libc(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000000;
}

int main(int argc, char **argv)
{
    int64_t (*const reads[])(void) = {fastclock_realtime_ns, fastclock_realtime_coarse_ns, by_libc};
    int64_t (*const read_ns)(void) = reads[argc > 1 ? strtoul(argv[1], NULL, 10) % 3 : 0];

    while (!fastclock_is_fast())
        usleep(1000);
    const int64_t before_ns = read_ns();
    setenv("FAKETIME", "-100d", 1);
    sleep(1);
    printf("%lld\n", (long long)((before_ns - read_ns()) / 1000000000 + 43200) / 86400);
    return EXIT_SUCCESS;
}
