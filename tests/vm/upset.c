/* Sets the guest's clock, and checks at once how our clocks follow. Refuses to run anywhere else.
 *   upset guard | rest | powerless | phc DEVICE | step NS | slew PPM EPOCH_NS | trim PPM [snapshot]
 *   upset leap 1|-1 | tai SECONDS | clocksource NAME */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/timex.h>

#include "common/offsets.h"
#include "daemon.h"
#include "guest.h"
#include "witness.h"

/* Emulation is slow and uneven: what takes 20 ns on hardware gets this. */
#define TOLERANCE_NS (50 * NS_PER_US)
#define DAY_S 86400

static void adjust(struct timex change)
{
    require(adjtimex(&change) >= 0, strerror(errno));
}

/* Returns how long that took. */
static int64_t await_agreement(enum fastclock_clock clock)
{
    const int64_t start_ns = kernel_ns(CLOCK_MONOTONIC);

    while (outside_ns(clock) > TOLERANCE_NS || !fastclock_is_fast())
        require(kernel_ns(CLOCK_MONOTONIC) - start_ns < 10 * NS_PER_S, "the clock did not follow");
    return kernel_ns(CLOCK_MONOTONIC) - start_ns;
}

static void step_kernel(int64_t by_ns)
{
    const int64_t fraction_ns = (by_ns % NS_PER_S + NS_PER_S) % NS_PER_S;

    adjust((struct timex){
        .modes = ADJ_SETOFFSET | ADJ_NANO,
        .time = {(time_t)((by_ns - fraction_ns) / NS_PER_S), (suseconds_t)fraction_ns}});
}

/* Just after the daemon's own wake-up, so that waiting for its next would take most of an epoch. */
static void await_new_epoch(void)
{
    const uint64_t epoch_cycles =
        UINT64_C(1) << FASTCLOCK_LOAD(
            fastclock_process_window.page.segment.timeline.history_epoch_shift);
    const uint64_t next = (fastclock_counter() / epoch_cycles + 1) * epoch_cycles;

    while (fastclock_counter() < next + epoch_cycles / 8)
        continue;
}

/* On a slow clocksource, a daemon that has just missed an epoch states a bound of tens of µs. */
static int64_t published_error_ns(void)
{
    const struct fastclock_slot *ring = fastclock_process_window.page.segment.ring;

    return later_of(FASTCLOCK_LOAD(ring[0].error_ns), FASTCLOCK_LOAD(ring[1].error_ns));
}

static void step(int64_t by_ns)
{
    const int64_t start_ns = kernel_ns(CLOCK_MONOTONIC);
    struct fastclock_span span;

    fastclock_span_start(&span);
    await_new_epoch();
    step_kernel(by_ns);
    printf("%" PRId64 "\n", await_agreement(FASTCLOCK_REALTIME) / NS_PER_US);
    await_agreement(FASTCLOCK_TAI);

    const int64_t elapsed_ns = fastclock_span_elapsed_ns(&span);
    require(elapsed_ns >= 0 && elapsed_ns <= kernel_ns(CLOCK_MONOTONIC) - start_ns + TOLERANCE_NS,
            "the span moved");
    const int64_t distance_ns = outside_ns(FASTCLOCK_MONOTONIC);
    require(distance_ns <= TOLERANCE_NS + published_error_ns(), "monotonic moved");
}

/* Returns the size of the change. */
static double set_rate(long ppm)
{
    struct timex now = {0};

    require(adjtimex(&now) >= 0, strerror(errno));
    adjust((struct timex){
        .modes = ADJ_TICK | ADJ_FREQUENCY, .tick = 10000 + ppm / 100, .freq = ppm % 100 * 65536});
    return fabs((double)(ppm - (now.tick - 10000) * 100) - (double)now.freq / 65536);
}

/* For a change that takes our clock well beyond the tolerance before it is seen. */
static void slew(long ppm, int64_t epoch_ns)
{
    const double change_ppm = set_rate(ppm);
    const int64_t allowed_ns = TOLERANCE_NS + (int64_t)(3e-6 * (double)epoch_ns * change_ppm);
    int64_t worst_ns = 0, settled_ns = 0, passed_ns;
    const int64_t start_ns = kernel_ns(CLOCK_MONOTONIC);
    do {
        const int64_t distance_ns = outside_ns(FASTCLOCK_MONOTONIC);
        passed_ns = kernel_ns(CLOCK_MONOTONIC) - start_ns;
        worst_ns = later_of(worst_ns, distance_ns);
        settled_ns = distance_ns > TOLERANCE_NS ? passed_ns : settled_ns;
    } while (passed_ns < 25 * epoch_ns);

    printf("a change of %.0f ppm: at worst %" PRId64
           " ns away (%.2f epochs x change), within 50 us after %.1f epochs\n",
           change_ppm, worst_ns, (double)worst_ns / ((double)epoch_ns * change_ppm * 1e-6),
           (double)settled_ns / (double)epoch_ns);
    require(worst_ns <= allowed_ns, "it strayed too far");
    require(settled_ns <= 10 * epoch_ns, "it settled too slowly");
    await_agreement(FASTCLOCK_MONOTONIC);
}

static int compare_ns(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Ours minus the kernel's, as a median, which sees through the emulator's noise. */
static int64_t median_distance_ns(struct fastclock_snapshot *snapshot)
{
    static int64_t distances_ns[20001];

    for (size_t i = 0; i < COUNT_OF(distances_ns); i++) {
        const int64_t before_ns = kernel_ns(CLOCK_MONOTONIC);
        const int64_t ns =
            snapshot ? fastclock_snapshot_monotonic_ns(snapshot) : fastclock_monotonic_ns();
        distances_ns[i] = ns - before_ns - (kernel_ns(CLOCK_MONOTONIC) - before_ns) / 2;
    }
    qsort(distances_ns, COUNT_OF(distances_ns), sizeof *distances_ns, compare_ns);
    return distances_ns[COUNT_OF(distances_ns) / 2];
}

/* For a change too small to show within a few epochs. After 3 s, a clock that had kept its old rate
 * would be 3 us away for each ppm. A snapshot that never runs out is such a clock, which shows that
 * this can fail. */
static void trim(long ppm, bool as_snapshot)
{
    struct fastclock_snapshot copy = {0}, *snapshot = as_snapshot ? &copy : NULL;
    const int64_t before_ns = median_distance_ns(snapshot);
    const double change_ppm = set_rate(ppm);

    copy.valid_cycles = UINT64_MAX;
    sleep_ms(3000);
    const int64_t drift_ns = median_distance_ns(snapshot) - before_ns;
    printf("3 s after a change of %.0f ppm: %+" PRId64 " ns away\n", change_ppm, drift_ns);
    require(llabs(drift_ns) <= NS_PER_US, "it drifted");
}

static int64_t tai_minus_realtime_s(void)
{
    const int64_t realtime_ns = fastclock_realtime_ns();

    return llround((double)(fastclock_tai_ns() - realtime_ns) / 1e9);
}

static void leap(int direction)
{
    const int64_t now_ns = kernel_ns(CLOCK_REALTIME);

    step_kernel((DAY_S - 4) * NS_PER_S - now_ns % (DAY_S * NS_PER_S));
    await_agreement(FASTCLOCK_REALTIME);
    await_agreement(FASTCLOCK_TAI);
    const int64_t offset_s = tai_minus_realtime_s();
    const int64_t end_ns = kernel_ns(CLOCK_MONOTONIC) + 6 * NS_PER_S;

    adjust((struct timex){.modes = ADJ_STATUS, .status = direction > 0 ? STA_INS : STA_DEL});
    while (kernel_ns(CLOCK_MONOTONIC) < end_ns)
        require(outside_ns(FASTCLOCK_TAI) <= TOLERANCE_NS, "TAI leapt");
    adjust((struct timex){.modes = ADJ_STATUS, .status = 0});
    sleep_ms(1100); /* the kernel leaves its leap state at a whole second */
    await_agreement(FASTCLOCK_REALTIME);
    require(tai_minus_realtime_s() == offset_s + direction, "realtime did not leap");
}

static void set_tai(long seconds)
{
    adjust((struct timex){.modes = ADJ_TAI, .constant = seconds});
    await_agreement(FASTCLOCK_TAI);
    require(tai_minus_realtime_s() == seconds, "TAI is not at its offset");
}

static void set_clocksource(const char *name)
{
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "we");

    require(file && fputs(name, file) >= 0 && fclose(file) == 0, "cannot set the clocksource");
}

/* Undoes whatever a time daemon has left. */
static void rest(void)
{
    adjust((struct timex){.modes = ADJ_STATUS | ADJ_OFFSET, .status = STA_PLL});
    adjust((struct timex){.modes = ADJ_STATUS, .status = STA_UNSYNC});
    set_rate(0);
}

/* Whether this process can read the time daemon's state, but change nothing. */
static bool is_powerless(void)
{
    const struct timespec now = ns_timespec(kernel_ns(CLOCK_REALTIME));
    const unsigned changes[] = {ADJ_FREQUENCY, ADJ_MAXERROR, ADJ_OFFSET_SINGLESHOT, ADJ_SETOFFSET,
                                ADJ_TAI};
    bool is_refused = clock_settime(CLOCK_REALTIME, &now) != 0 && fopen("/dev/rtc0", "re") == NULL;

    for (size_t i = 0; is_refused && i < COUNT_OF(changes); i++)
        is_refused = adjtimex(&(struct timex){.modes = changes[i]}) < 0 && errno == EPERM;
    return is_refused && adjtimex(&(struct timex){0}) >= 0;
}

/* Whether a PTP hardware clock can be read, but neither set nor steered, however it is opened. */
static bool can_only_read(const char *device)
{
    const int writable = open(device, O_RDWR | O_CLOEXEC);
    const int descriptor = writable >= 0 ? writable : open(device, O_RDONLY | O_CLOEXEC);
    const clockid_t id = (clockid_t)(~(unsigned)descriptor << 3 | 3);
    struct timespec now;

    return clock_gettime(id, &now) == 0 &&
           clock_adjtime(id, &(struct timex){.modes = ADJ_SETOFFSET}) < 0 &&
           clock_adjtime(id, &(struct timex){.modes = ADJ_FREQUENCY}) < 0 &&
           clock_settime(id, &now) != 0;
}

int main(int argc, char **argv)
{
    require_test_guest();
    if (argc == 2 && strcmp(argv[1], "rest") == 0)
        return rest(), EXIT_SUCCESS;
    if (argc == 2 && strcmp(argv[1], "powerless") == 0)
        return !is_powerless();
    if (argc == 3 && strcmp(argv[1], "phc") == 0)
        return !can_only_read(argv[2]);
    if (argc < 3)
        return argc != 2 || strcmp(argv[1], "guard") != 0;

    const int64_t number = strtoll(argv[2], NULL, 10);
    if (strcmp(argv[1], "clocksource") == 0) {
        set_clocksource(argv[2]);
        return EXIT_SUCCESS;
    }
    await_agreement(FASTCLOCK_REALTIME);
    if (strcmp(argv[1], "step") == 0)
        step(number);
    else if (strcmp(argv[1], "slew") == 0 && argc == 4)
        slew((long)number, strtoll(argv[3], NULL, 10));
    else if (strcmp(argv[1], "trim") == 0)
        trim((long)number, argc == 4);
    else if (strcmp(argv[1], "leap") == 0)
        leap((int)number);
    else if (strcmp(argv[1], "tai") == 0)
        set_tai((long)number);
    else
        require(false, "unknown command");
    return EXIT_SUCCESS;
}
