#include "world.h"

#include <inttypes.h>
#include <math.h>

#include "client/core/reader.h"

struct world world;
static struct time_daemon_state *const kernel = &machine.time_daemon;

int64_t unleapt_utc_ns(void)
{
    const int64_t since_ns = machine.now_ns - world.utc_at_ns;

    return world.utc_ns + since_ns + llround((double)since_ns * world.oscillator_ppm * 1e-6);
}

int64_t utc_now_ns(void)
{
    return unleapt_utc_ns() -
           (unleapt_utc_ns() >= world.leap_ns ? world.leap_direction * NS_PER_S : 0);
}

uint32_t leap_indicator(void)
{
    if (world.leap_ns == INT64_MAX || unleapt_utc_ns() >= world.leap_ns)
        return 0;
    return world.leap_direction > 0 ? 1 : 2;
}

static void maybe_stall(void)
{
    if (sim.is_asking && world.stalls_one_call_in != 0 &&
        random_between(&machine.random, 1, world.stalls_one_call_in) == 1)
        machine.now_ns += random_between(&machine.random, 0, 60 * NS_PER_MS);
}

void world_start(struct world start, enum time_daemon daemon, int64_t off_ns)
{
    world = start;
    world.has_servers = true;
    world.utc_ns = true_ns(FASTCLOCK_REALTIME) - off_ns;
    world.utc_at_ns = machine.now_ns;
    world.leap_ns = INT64_MAX;
    machine.before_call = maybe_stall;
    sim.checks_only_true_time = true;
    start_time_daemon(daemon);
}

void step_by_hand(int64_t by_ns)
{
    step_realtime(by_ns);
    *kernel = (struct time_daemon_state){.max_error_us = UNSYNCHRONISED_ERROR_US,
                                         .estimated_error_us = UNSYNCHRONISED_ERROR_US,
                                         .rate_ppm = kernel->rate_ppm,
                                         .uses_pll = kernel->uses_pll,
                                         .is_leap_announced = kernel->is_leap_announced};
    if (kernel->uses_pll)
        model.slew_ppm = 0;
    apply_rate();
}

void suspend_and_misjudge(int64_t for_ns, int64_t error_ns)
{
    suspend(for_ns, false);
    world.utc_ns += error_ns;
}

void pause_guest(int64_t for_ns, bool is_restore)
{
    const bool is_seen_at_once =
        is_restore && sim.setup.has_vmclock && sim.daemon == DAEMON_RUNNING;
    const int64_t wakes_within_ns = sim.counter_is_fit ? epochs(2) : LONGEST_SLEEP_NS + NS_PER_MS;

    world.utc_ns += for_ns;
    world.excused_until_ns =
        machine.now_ns + (is_seen_at_once ? wakes_within_ns : NS_PER_S + 20 * NS_PER_MS);
    model.paused_at_ns = true_raw_ns();
    machine.rtc_offset_ns += for_ns;
    machine.disruption_marker += is_restore;
}

/* The second that is deleted is the day's last, so UTC leaps a second before midnight. */
void announce_leap_second(int direction)
{
    world.leap_direction = direction;
    world.leap_ns = (world.utc_ns / NS_PER_DAY + 1) * NS_PER_DAY - (direction < 0) * NS_PER_S;
}

/* The kernel's own work at each whole second of realtime. */
static void pass_second(void)
{
    kernel->max_error_us = earlier_of(kernel->max_error_us + 500, UNSYNCHRONISED_ERROR_US);
    if (kernel->uses_pll) {
        model.slew_ppm = (double)kernel->offset_ns / 4 / 1000;
        kernel->offset_ns -= kernel->offset_ns / 4;
        apply_rate();
    }
    if (kernel->is_leap_announced &&
        llabs(true_ns(FASTCLOCK_REALTIME) - world.leap_ns) < NS_PER_S / 2) {
        leap_second(world.leap_direction);
        kernel->is_leap_announced = false;
    }
}

void check_interval(struct client *client)
{
    struct reader *reader = reader_of(client);
    const int64_t before_ns = utc_now_ns();
    struct fastclock_interval interval;

    world.last_state = fastclock_window_true_time(reader->window, &interval);
    if (world.last_state == FASTCLOCK_SYNC_UNKNOWN)
        world.last_state = fastclock_reader_true_time(reader, &interval);
    world.reads++;
    if (world.on_read)
        world.on_read(&interval, true_ns(FASTCLOCK_REALTIME));
    if ((interval.latest_ns < before_ns || interval.earliest_ns > utc_now_ns()) &&
        machine.now_ns > world.excused_until_ns)
        broken("true time is outside the interval, which is %+" PRId64 " to %+" PRId64
               " ns from it",
               interval.earliest_ns - before_ns, interval.latest_ns - before_ns);
    if (world.last_state != FASTCLOCK_SYNC_UNKNOWN) {
        world.known_reads++;
        world.free_running_reads += world.last_state == FASTCLOCK_SYNC_FREE_RUNNING;
        world.total_width_ns += (double)(interval.latest_ns - interval.earliest_ns);
    }
}

void forget_intervals(void)
{
    world.reads = world.known_reads = world.free_running_reads = 0;
    world.total_width_ns = 0;
}

void live_for(int64_t duration_ns)
{
    for (const int64_t end_ns = machine.now_ns + duration_ns; machine.now_ns < end_ns;) {
        const int64_t second = (true_ns(FASTCLOCK_REALTIME) - world.second_lateness_ns) / NS_PER_S;

        world.utc_ns = unleapt_utc_ns();
        world.utc_at_ns = machine.now_ns;
        /* Before anything else, so that a read meets each event before the daemon does. */
        check_interval(&sim.clients[random_between(&machine.random, 0, CLIENTS - 1)]);
        if (second == world.last_second + 1)
            pass_second();
        world.last_second = (true_ns(FASTCLOCK_REALTIME) - world.second_lateness_ns) / NS_PER_S;
        run_time_daemon();
        run_ptp();
        run_for(random_between(&machine.random, 1, epochs(1)));
    }
    world.utc_ns = unleapt_utc_ns();
    world.utc_at_ns = machine.now_ns;
}

void begin_world(struct setup setup, enum time_daemon daemon, int64_t off_ns)
{
    setup.epoch_ns = setup.epoch_ns ? setup.epoch_ns : 100 * NS_PER_MS;
    boot_and_settle(setup);
    world_start((struct world){.poll_ns = 16 * NS_PER_S,
                               .sample_error_ns = SAMPLE_ERROR_NS,
                               .jitter_ns = SAMPLE_ERROR_NS * 9 / 10,
                               .oscillator_ppm = 40},
                daemon, off_ns);
}

void expect_state_after(int64_t duration_ns, enum fastclock_sync state)
{
    live_for(duration_ns);
    assert_int_equal(world.last_state, state);
}

void begin_known(struct setup setup, enum time_daemon daemon)
{
    begin_world(setup, daemon, 0);
    expect_state_after(2 * MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
}

void expect_doubt_after(int64_t duration_ns, enum fastclock_doubt doubt)
{
    const struct fastclock_truth *truth = &machine.segment->truth;

    expect_state_after(duration_ns, FASTCLOCK_SYNC_UNKNOWN);
    assert_int_equal(truth->bounds[truth->sequence % 2].doubt, doubt);
}

void expect_known_throughout(int64_t duration_ns)
{
    forget_intervals();
    live_for(duration_ns);
    assert_between(world.known_reads, world.reads - 1, world.reads);
    assert_int_equal(world.free_running_reads, 0);
}

int64_t mean_width_over(int64_t duration_ns)
{
    expect_known_throughout(duration_ns);
    return (int64_t)(world.total_width_ns / (double)world.known_reads);
}
