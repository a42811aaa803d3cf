/* Sets, serves and checks against the true time of origin.h.
 *   truth start REALTIME_S OFF_MS   sets the kernel's clock that far off
 *   truth serve SEED ADDRESS...
 *   truth skip SECONDS | rate PPM | excuse 1|0 | liars COUNT
 *   truth origin                    as parameters for ptp_cards.c
 *   truth left                      the seconds until the leap second, at midnight
 *   truth rtc SECONDS               moves the RTC on, as a pause does
 *   truth watch [SECONDS]           fails if an interval did not hold the truth */
#include <fcntl.h>
#include <inttypes.h>
#include <linux/rtc.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "guest.h"
#include "origin.h"

#define READ_INTERVAL_US 197000

static void move_rtc(time_t to_s, time_t by_s)
{
    const int descriptor = open("/dev/rtc0", O_RDONLY | O_CLOEXEC);
    struct tm time = {0}; /* it begins as struct rtc_time does */

    require(ioctl(descriptor, RTC_RD_TIME, &time) == 0, "cannot read the RTC");
    gmtime_r(&(time_t){(to_s ? to_s : timegm(&time)) + by_s}, &time);
    require(ioctl(descriptor, RTC_SET_TIME, &time) == 0, "cannot set the RTC");
    close(descriptor);
}

static void start(int64_t realtime_ns, int64_t off_ns)
{
    const struct timespec wrong = ns_timespec(realtime_ns + off_ns);

    move_rtc(wrong.tv_sec, 0);

    struct origin origin = origin_now();
    origin.true_ns = realtime_ns;
    origin.rate_ppm = 40;
    origin.leap_ns = (realtime_ns / NS_PER_DAY + 1) * NS_PER_DAY;
    require(clock_settime(CLOCK_REALTIME, &wrong) == 0, "cannot set the clock");
    set_origin(origin);
}

static volatile sig_atomic_t is_stopping;

static void stop_watching(int number)
{
    is_stopping = number;
}

/* Until SIGTERM, or for that long. */
static int watch(unsigned seconds)
{
    int64_t reads = 0, known = 0, free_running = 0, wrong = 0;
    double width_ns = 0;

    signal(SIGTERM, stop_watching);
    signal(SIGALRM, stop_watching);
    alarm(seconds);
    for (; !is_stopping; reads++, usleep(READ_INTERVAL_US)) {
        struct fastclock_interval interval;
        const struct origin before = origin_now();
        const enum fastclock_sync state = fastclock_true_time(&interval);
        const struct origin after = origin_now();
        if (state == FASTCLOCK_SYNC_UNKNOWN)
            continue;
        if ((interval.latest_ns < utc_of(before) || interval.earliest_ns > utc_of(after)) &&
            !before.is_excused && !after.is_excused && wrong++ == 0)
            fprintf(stderr,
                    "wrong: the truth was %" PRId64 ", and the interval %+" PRId64 " to %+" PRId64
                    " ns from it\n",
                    utc_of(after), interval.earliest_ns - utc_of(after),
                    interval.latest_ns - utc_of(after));
        known++;
        free_running += state == FASTCLOCK_SYNC_FREE_RUNNING;
        width_ns += (double)(interval.latest_ns - interval.earliest_ns);
    }
    printf("{\"reads\": %" PRId64 ", \"known\": %" PRId64 ", \"free_running\": %" PRId64
           ", \"wrong\": %" PRId64 ", \"mean_width_ns\": %.0f}\n",
           reads, known, free_running, wrong, known ? width_ns / (double)known : 0);
    return wrong != 0;
}

int main(int argc, char **argv)
{
    require_test_guest();
    require(argc >= 2, "name a command");

    const int64_t number = argc > 2 ? strtoll(argv[2], NULL, 10) : 0;
    struct origin origin = origin_now();
    if (strcmp(argv[1], "watch") == 0)
        return watch((unsigned)number);
    if (strcmp(argv[1], "start") == 0 && argc == 4) {
        start(number * NS_PER_S, strtoll(argv[3], NULL, 10) * NS_PER_MS);
    } else if (strcmp(argv[1], "serve") == 0 && argc > 3) {
        serve_reference(argv + 3, (uint64_t)number);
    } else if (strcmp(argv[1], "left") == 0) {
        printf("%" PRId64 "\n", (origin.leap_ns - origin.true_ns) / NS_PER_S);
    } else if (strcmp(argv[1], "origin") == 0) {
        printf("raw_ns=%" PRId64 " true_ns=%" PRId64 " rate_ppm=%" PRId64 "\n", origin.raw_ns,
               origin.true_ns, origin.rate_ppm);
    } else if (strcmp(argv[1], "rtc") == 0) {
        move_rtc(0, (time_t)number);
    } else {
        if (strcmp(argv[1], "skip") == 0)
            origin.true_ns += number * NS_PER_S;
        else if (strcmp(argv[1], "rate") == 0)
            origin.rate_ppm = number;
        else if (strcmp(argv[1], "liars") == 0)
            origin.liars = number;
        else if (strcmp(argv[1], "excuse") == 0)
            origin.is_excused = number;
        else
            require(false, "unknown command");
        set_origin(origin);
    }
    return EXIT_SUCCESS;
}
