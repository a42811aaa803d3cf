/* A true time that the guest's tests know, an NTP reference that serves it, and a check against it.
 *   truth start REALTIME_S OFF_MS [leap] | serve | watch [SECONDS]
 * True time runs 40 ppm faster than CLOCK_MONOTONIC_RAW. It passes through a suspend 2% faster
 * than the kernel believes, so that the kernel's clock is wrong afterwards. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon.h"
#include "guest.h"

#define ORIGIN_FILE "/run/truth"
#define NTP_TO_UNIX_S INT64_C(2208988800)

static struct {
    int64_t raw_ns, true_ns, suspended_ns;
    int64_t leap_ns; /* a second is inserted there; INT64_MAX for none */
} origin;

/* Realtime's offset changes with boottime's and is exact, so this is measured only then. */
static int64_t suspended_ns(void)
{
    static int64_t offset_then_ns, slept_ns;
    int64_t offset_ns;

    while (!exact_realtime_offset(kernel_ns, &offset_ns) || offset_ns != offset_then_ns) {
        const int64_t before_ns = kernel_ns(CLOCK_MONOTONIC), boot_ns = kernel_ns(CLOCK_BOOTTIME);
        if (kernel_ns(CLOCK_MONOTONIC) - before_ns < 5 * NS_PER_US) {
            slept_ns = boot_ns - before_ns;
            offset_then_ns = offset_ns;
        }
    }
    return slept_ns;
}

static int64_t elapsed_true_ns(void)
{
    for (;;) {
        const int64_t slept_ns = suspended_ns(),
                      raw_ns = kernel_ns(CLOCK_MONOTONIC_RAW) - origin.raw_ns;
        if (suspended_ns() == slept_ns)
            return origin.true_ns + raw_ns + raw_ns / 25000 +
                   (slept_ns - origin.suspended_ns) * 51 / 50;
    }
}

static int64_t as_utc(int64_t ns)
{
    return ns >= origin.leap_ns ? ns - NS_PER_S : ns;
}

static void start(int64_t realtime_ns, int64_t off_ns, bool leaps)
{
    const struct timespec wrong = ns_timespec(realtime_ns + off_ns);
    FILE *file = fopen(ORIGIN_FILE, "we");

    origin.suspended_ns = suspended_ns();
    origin.true_ns = realtime_ns;
    origin.leap_ns = leaps ? (realtime_ns / NS_PER_DAY + 1) * NS_PER_DAY : INT64_MAX;
    origin.raw_ns = kernel_ns(CLOCK_MONOTONIC_RAW);
    require(clock_settime(CLOCK_REALTIME, &wrong) == 0, "cannot set the clock");
    require(file && fwrite(&origin, sizeof origin, 1, file) == 1 && fclose(file) == 0,
            "cannot save the origin");
}

static void put_ntp_time(uint32_t *words, int64_t ns)
{
    words[0] = htonl((uint32_t)(ns / NS_PER_S + NTP_TO_UNIX_S));
    words[1] = htonl((uint32_t)(((uint64_t)(ns % NS_PER_S) << 32) / NS_PER_S));
}

/* RFC 5905's server mode, at stratum 1. Its address, 192.0.2.1, is routed to the guest itself:
 * ntpsec takes no server in 127.0.0.0/8 but 127.0.0.1, where it listens itself. */
static void serve(void)
{
    const struct sockaddr_in address = {AF_INET, htons(123), {htonl(0xc0000201)}, {0}};
    const int listener = socket(AF_INET, SOCK_DGRAM, 0);

    require(bind(listener, (const struct sockaddr *)&address, sizeof address) == 0,
            "cannot listen");
    for (;;) {
        struct sockaddr_in client;
        socklen_t size = sizeof client;
        uint32_t packet[12];
        if (recvfrom(listener, packet, sizeof packet, 0, (struct sockaddr *)&client, &size) !=
            sizeof packet)
            continue;

        const int64_t ns = elapsed_true_ns();
        const uint32_t leap = origin.leap_ns != INT64_MAX && ns < origin.leap_ns;
        const uint32_t version_and_poll = ntohl(packet[0]) & 0x3800ff00, precision = (uint8_t)-20;
        packet[0] = htonl(leap << 30 | version_and_poll | 4u << 24 | 1u << 16 | precision);
        packet[1] = packet[2] = 0;
        memcpy(&packet[3], "TEST", 4);
        memcpy(&packet[6], &packet[10], 8);
        put_ntp_time(&packet[4], as_utc(ns) - NS_PER_S);
        put_ntp_time(&packet[8], as_utc(ns));
        put_ntp_time(&packet[10], as_utc(elapsed_true_ns()));
        sendto(listener, packet, sizeof packet, 0, (struct sockaddr *)&client, size);
    }
}

static volatile sig_atomic_t is_told_to_stop;

static void stop_watching(int number)
{
    is_told_to_stop = number;
}

/* Until SIGTERM, or for that long. Fails if an interval did not hold the truth. */
static int watch(unsigned seconds)
{
    int64_t reads = 0, known = 0, wrong = 0, worst_ns = 0, far_reads = 0;
    double width_ns = 0;

    signal(SIGTERM, stop_watching);
    signal(SIGALRM, stop_watching);
    alarm(seconds);
    for (; !is_told_to_stop; reads++) {
        struct fastclock_interval interval;
        const int64_t before_ns = elapsed_true_ns();
        const bool is_known = fastclock_true_time(&interval) != FASTCLOCK_SYNC_UNKNOWN;
        const int64_t after_ns = elapsed_true_ns();
        if (is_known &&
            (interval.latest_ns < as_utc(before_ns) || interval.earliest_ns > as_utc(after_ns)) &&
            wrong++ == 0)
            printf("wrong: the truth was %" PRId64 ", and the interval %+" PRId64 " to %+" PRId64
                   " ns from it\n",
                   as_utc(after_ns), interval.earliest_ns - as_utc(after_ns),
                   interval.latest_ns - as_utc(after_ns));
        known += is_known;
        width_ns += is_known ? (double)(interval.latest_ns - interval.earliest_ns) : 0;

        const int64_t distance_ns = outside_ns(FASTCLOCK_MONOTONIC);
        worst_ns = later_of(worst_ns, distance_ns);
        far_reads += distance_ns > NS_PER_US;
        if (reads % 16 == 0)
            usleep(500);
    }
    printf("{\"reads\": %" PRId64 ", \"known\": %" PRId64 ", \"wrong\": %" PRId64
           ", \"mean_width_ns\": %.0f, "
           "\"worst_from_kernel_ns\": %" PRId64 ", \"over_1us_from_kernel\": %" PRId64 "}\n",
           reads, known, wrong, known ? width_ns / (double)known : 0, worst_ns, far_reads);
    return wrong != 0;
}

int main(int argc, char **argv)
{
    require_test_guest();
    if (argc >= 4 && strcmp(argv[1], "start") == 0) {
        start(strtoll(argv[2], NULL, 10) * NS_PER_S, strtoll(argv[3], NULL, 10) * NS_PER_MS,
              argc > 4);
        return EXIT_SUCCESS;
    }
    require(argc >= 2 && read(open(ORIGIN_FILE, O_RDONLY), &origin, sizeof origin) == sizeof origin,
            "start it first");
    if (strcmp(argv[1], "serve") == 0)
        serve();
    return watch(argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 0);
}
