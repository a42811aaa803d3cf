#include "time_daemons.h"

#include <inttypes.h>
#include <math.h>

#include "client/core/true_time.h"

#define FASTEST_SLEW_PPM 83333.0
#define STRIDE_NS (5 * NS_PER_MS)

struct world world;
static struct time_daemon_state *const kernel = &machine.time_daemon;

static int64_t utc_now_ns(void)
{
    const int64_t since_ns = machine.now_ns - world.utc_at_ns;

    return world.utc_ns + since_ns + llround((double)since_ns * world.oscillator_ppm * 1e-6);
}

static void settle_utc(void)
{
    world.utc_ns = utc_now_ns();
    world.utc_at_ns = machine.now_ns;
}

static void apply_rate(void)
{
    if (world.base_ppm + world.slew_ppm != machine.rate_ppm)
        change_rate(world.base_ppm + world.slew_ppm);
}

void world_start(struct world start, int64_t off_ns)
{
    world = start;
    world.utc_ns = true_ns(FASTCLOCK_REALTIME) - off_ns;
    world.utc_at_ns = machine.now_ns;
    world.leap_ns = INT64_MAX;
    sim.read_gap_ns = STRIDE_NS;
    start_time_daemon(start.daemon);
}

void start_time_daemon(enum time_daemon daemon)
{
    world.daemon = daemon;
    world.next_poll_ns = machine.now_ns + 2 * NS_PER_S;
    world.filter = (struct ntpd_filter){0};
    kernel->uses_pll = daemon == NO_TIME_DAEMON ? kernel->uses_pll : daemon != CHRONY;
    if (daemon == NTPD)
        kernel->max_error_us = kernel->estimated_error_us = 16;
}

/* The samples from before a step or a resume mislead ntpd, which a fastclockd that does not see the
 * event cannot allow for. So only a test that asks for it keeps them. */
static void drop_misleading_samples(void)
{
    if (!world.has_rising_delays)
        world.filter = (struct ntpd_filter){0};
}

void step_by_hand(int64_t by_ns)
{
    drop_misleading_samples();
    step_realtime(by_ns);
    *kernel = (struct time_daemon_state){.max_error_us = UNSYNCHRONISED_ERROR_US,
                                         .estimated_error_us = UNSYNCHRONISED_ERROR_US,
                                         .uses_pll = kernel->uses_pll,
                                         .is_leap_announced = kernel->is_leap_announced};
}

void suspend_and_misjudge(int64_t for_ns, int64_t error_ns)
{
    drop_misleading_samples();
    suspend(for_ns, false);
    world.utc_ns += error_ns;
    world.next_poll_ns += for_ns;
    world.slew_until_ns += for_ns;
}

void announce_leap_second(void)
{
    world.leap_ns = (world.utc_ns / NS_PER_DAY + 1) * NS_PER_DAY;
    kernel->is_leap_announced = true;
}

/* Gives the offset of the sample with the least delay; false if that one has been used already. */
static bool filter_sample(int64_t *offset_ns)
{
    struct ntpd_filter *filter = &world.filter;
    const int64_t size = COUNT_OF(filter->samples);
    int64_t best = ++filter->taken;

    filter->samples[best % size].offset_ns = *offset_ns;
    filter->samples[best % size].delay =
        world.has_rising_delays ? best : random_between(&machine.random, 0, 1000);
    for (int64_t number = later_of(1, filter->taken - size + 1); number < filter->taken; number++)
        if (filter->samples[number % size].delay < filter->samples[best % size].delay)
            best = number;
    if (best <= filter->used)
        return false;
    filter->used = best;
    *offset_ns = filter->samples[best % size].offset_ns;
    return true;
}

static void update_as_ntpd(int64_t offset_ns, int64_t bound_us)
{
    if (!filter_sample(&offset_ns))
        return;
    if (llabs(offset_ns) > 128 * NS_PER_MS) {
        step_by_hand(offset_ns);
        world.filter = (struct ntpd_filter){0};
        return;
    }

    const double change_ns = (double)offset_ns - world.last_offset_ns;
    world.jitter_ns = sqrt((7 * world.jitter_ns * world.jitter_ns + change_ns * change_ns) / 8);
    world.last_offset_ns = (double)offset_ns;
    /* The kernel's loop takes part of each offset for an error of rate. */
    world.rate_error_ppm += (double)offset_ns / (double)world.poll_ns * 1e6 / 256;
    world.rate_error_ppm = fmin(fmax(world.rate_error_ppm, -450), 450);
    kernel->rate_ppm = world.oscillator_ppm + world.rate_error_ppm;
    kernel->offset_ns = offset_ns;
    kernel->max_error_us = bound_us + 7 + llabs(offset_ns) / NS_PER_US;
    kernel->estimated_error_us = 3 + (int64_t)world.jitter_ns / NS_PER_US;
}

static void poll_reference(void)
{
    int64_t offset_ns =
        utc_now_ns() - true_ns(FASTCLOCK_REALTIME) +
        random_between(&machine.random, -world.source_error_ns, world.source_error_ns);
    const int64_t bound_us = world.source_error_ns / NS_PER_US + 1;

    world.base_ppm = world.oscillator_ppm;
    if (world.daemon == CHRONY) {
        if (world.misled_polls > 0) {
            world.misled_polls--;
            offset_ns /= 2;
        }
        const double slew_ns =
            fmax((double)llabs(offset_ns) / (FASTEST_SLEW_PPM * 1e-6), (double)NS_PER_S);
        world.slew_ppm = (double)offset_ns / slew_ns * 1e6;
        world.slew_until_ns = machine.now_ns + (int64_t)slew_ns;
        kernel->estimated_error_us = llabs(offset_ns) / NS_PER_US;
        kernel->max_error_us =
            earlier_of(bound_us + kernel->estimated_error_us, UNSYNCHRONISED_ERROR_US);
        kernel->rate_ppm = world.base_ppm + world.slew_ppm;
    } else if (world.daemon == NTPD) {
        update_as_ntpd(offset_ns, bound_us);
        world.base_ppm += world.rate_error_ppm;
    } else {
        const bool steps = llabs(offset_ns) > 400 * NS_PER_MS;
        if (steps)
            step_by_hand(offset_ns);
        kernel->offset_ns = steps ? 0 : offset_ns;
        kernel->max_error_us = kernel->estimated_error_us = 0;
    }
    apply_rate();
}

/* The kernel's own work at each whole second of realtime. */
static void pass_second(void)
{
    kernel->max_error_us = earlier_of(kernel->max_error_us + 500, UNSYNCHRONISED_ERROR_US);
    if (world.slew_until_ns == 0 || kernel->offset_ns != 0) {
        world.slew_ppm = (double)kernel->offset_ns / 4 / 1000;
        kernel->offset_ns -= kernel->offset_ns / 4;
        apply_rate();
    }
    if (kernel->is_leap_announced &&
        (true_ns(FASTCLOCK_REALTIME) + NS_PER_S / 2) % NS_PER_DAY < NS_PER_S) {
        leap_second(1);
        kernel->is_leap_announced = false;
    }
}

static void check_interval(struct client *client)
{
    struct reader *reader = reader_of(client);
    const int64_t before_ns = utc_now_ns();
    struct fastclock_interval interval;

    world.last_state = fastclock_window_true_time(reader->window, &interval);
    if (world.last_state == FASTCLOCK_SYNC_UNKNOWN)
        world.last_state = fastclock_reader_true_time(reader, &interval);
    world.reads++;
    if (interval.latest_ns < before_ns || interval.earliest_ns > utc_now_ns())
        broken("true time is outside the interval, which is %+" PRId64 " to %+" PRId64
               " ns from it",
               interval.earliest_ns - before_ns, interval.latest_ns - before_ns);
    if (world.last_state != FASTCLOCK_SYNC_UNKNOWN) {
        world.known_reads++;
        world.widest_ns = later_of(world.widest_ns, interval.latest_ns - interval.earliest_ns);
    }
}

void live_for(int64_t duration_ns)
{
    static int64_t last_second;

    for (const int64_t end_ns = machine.now_ns + duration_ns; machine.now_ns < end_ns;) {
        settle_utc();
        if (world.utc_ns >= world.leap_ns) {
            world.utc_ns -= NS_PER_S;
            world.leap_ns = INT64_MAX;
        }
        /* Before anything else, so that a read meets each event before the daemon does. */
        check_interval(&sim.clients[random_between(&machine.random, 0, CLIENTS - 1)]);
        if (true_ns(FASTCLOCK_REALTIME) / NS_PER_S == last_second + 1)
            pass_second();
        last_second = true_ns(FASTCLOCK_REALTIME) / NS_PER_S;
        if (world.daemon == CHRONY && world.slew_ppm != 0 &&
            machine.now_ns >= world.slew_until_ns) {
            world.slew_ppm = 0;
            kernel->rate_ppm = world.base_ppm;
            apply_rate();
        }
        if (world.daemon != NO_TIME_DAEMON && world.has_reference &&
            machine.now_ns >= world.next_poll_ns) {
            poll_reference();
            world.next_poll_ns = machine.now_ns + world.poll_ns;
        }
        run_for(random_between(&machine.random, 1, STRIDE_NS));
    }
}
