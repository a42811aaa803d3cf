/* The writer stopped between any two stores, and a reader between any two instructions. */
#include <inttypes.h>

#include "client/convert/convert.h"
#include "ring.h"
#include "sim.h"
#include "stepper.h"

#define WATCHED_BYTES offsetof(struct fastclock_segment, report)

static char last_seen[WATCHED_BYTES];
static int64_t pause_ns;

static bool segment_changed(void)
{
    const bool changed = memcmp(last_seen, machine.segment, WATCHED_BYTES) != 0;

    memcpy(last_seen, machine.segment, WATCHED_BYTES);
    return changed;
}

static bool daemon_dies(void)
{
    kill_daemon();
    run_for(pause_ns);
    start_daemon();
    return false;
}

static bool daemon_stalls(void)
{
    stall_daemon();
    run_for(pause_ns);
    continue_daemon();
    return true;
}

static void carry_on(void)
{
    run_for(epochs(5));
}

/* Each of these leaves the daemon about to wake, with its own kind of stores to make. */

static void before_a_slot(void)
{
    stall_daemon();
    while (true_ns(FASTCLOCK_MONOTONIC) < sim.main_loop.calibrator_due_ns ||
           true_counter() < machine.segment->ring[0].cycle_last ||
           true_counter() < machine.segment->ring[1].cycle_last)
        run_for(100 * NS_PER_US);
}

static void after_a_gap(void)
{
    before_a_slot();
    run_for(epochs(1.3));
    wake_daemon(); /* the first sample of a new baseline */
    run_for(NS_PER_MS * 5 / 4);
}

static void after_a_step(void)
{
    stall_daemon();
    step_realtime(NS_PER_HOUR);
}

static void after_a_reset(void)
{
    stall_daemon();
    suspend(NS_PER_HOUR, true);
}

static void stop_writer_everywhere(void (*prepare)(void))
{
    const double pauses[] = {0.6, 1.3, 3.4};

    for (size_t trial = 0; trial < 4 * COUNT_OF(pauses); trial++) {
        boot_and_settle((struct setup){.seed = trial});
        change_rate(trial % 2 ? 83333 : -83333);
        prepare();
        change_rate(-machine.rate_ppm);
        pause_ns = epochs(pauses[trial / 4]);
        sim.allowance_until_ns += pause_ns + epochs(2);
        sim.may_be_slow_until_ns += pause_ns;
        sim.may_lag_step_until_ns += pause_ns;
        segment_changed();
        const struct branching branching = {wake_daemon, segment_changed,
                                            trial % 4 < 2 ? daemon_dies : daemon_stalls, carry_on};
        assert_true(branch_at_every_step(&branching) >= 4);
    }
}

TEST(the_writer_stops_anywhere_in_publishing)
{
    stop_writer_everywhere(before_a_slot);
}

TEST(the_writer_stops_anywhere_in_publishing_after_a_gap)
{
    stop_writer_everywhere(after_a_gap);
}

static uint64_t stamp_counter;
static int64_t stamp_ns;
static bool has_stamp;

static bool stamp_converts(void)
{
    int64_t ns;

    fastclock_reader_convert(reader_of(&sim.clients[0]), FASTCLOCK_REALTIME, &stamp_counter, &ns,
                             1);
    return !has_stamp || ns == stamp_ns;
}

static bool daemon_dies_and_its_last_slot_is_read(void)
{
    kill_daemon();
    run_for(epochs(1.5));
    stamp_counter = true_counter();
    has_stamp = ring_read(machine.segment->ring, sim.main_loop.calibrator.epoch_cycles,
                          stamp_counter, FASTCLOCK_REALTIME, &stamp_ns, NULL);
    if (!stamp_converts())
        broken("a dead daemon's last epoch does not convert exactly");
    run_for(epochs(2));
    start_daemon();
    return false;
}

static void check_stamp(void)
{
    carry_on();
    if (!stamp_converts())
        broken("the last epoch of the daemon before does not convert exactly");
}

TEST(an_epoch_that_was_read_converts_exactly_wherever_its_writer_died)
{
    boot_and_settle((struct setup){0});
    before_a_slot();
    change_rate(500); /* so that no bridge can stand in for the record */
    sim.allowance_until_ns += epochs(10);
    segment_changed();
    const struct branching branching = {wake_daemon, segment_changed,
                                        daemon_dies_and_its_last_slot_is_read, check_stamp};
    assert_true(branch_at_every_step(&branching) >= 4);
}

TEST(the_writer_stops_anywhere_in_a_step)
{
    stop_writer_everywhere(after_a_step);
}

TEST(the_writer_stops_anywhere_in_a_withdrawal)
{
    stop_writer_everywhere(after_a_reset);
}

static struct client *const frozen = &sim.clients[1];
static int64_t least_ns, frozen_ns;

static void read_monotonic(void)
{
    bool fast;

    frozen_ns = client_ns(frozen, FASTCLOCK_MONOTONIC, &fast);
}

/* The daemon returns, and the frozen reader's other threads go on reading. */
static bool world_goes_on(void)
{
    continue_daemon();
    run_for(epochs(0.3));
    change_rate(-machine.rate_ppm);
    run_for(pause_ns);
    reader_of(frozen);
    return true;
}

static void check_time_is_within_call(void)
{
    const int64_t after_ns = checked_read(frozen, FASTCLOCK_MONOTONIC);

    if (frozen_ns < least_ns || frozen_ns > after_ns)
        broken("a frozen reader got %" PRId64 ", outside %" PRId64 " to %" PRId64, frozen_ns,
               least_ns, after_ns);
    run_for(epochs(1));
}

static void freeze_reader_everywhere(double stall_epochs, bool new_process)
{
    const double pauses[] = {1, 2.6};

    for (size_t trial = 0; trial < 2 * COUNT_OF(pauses); trial++) {
        boot_and_settle((struct setup){.seed = trial});
        sim.read_gap_ns = epochs(0.1);
        before_a_slot();
        wake_daemon();
        change_rate(trial % 2 ? 83333 : -83333);
        run_for(epochs(stall_epochs));
        if (new_process)
            restart_client(frozen);
        least_ns = new_process ? true_ns(FASTCLOCK_MONOTONIC) - epochs(0.2) : sim.latest_ns;
        pause_ns = epochs(pauses[trial / 2]);
        sim.allowance_until_ns += epochs(3);
        sim.may_be_slow_until_ns += new_process ? 2 * ATTACH_INTERVAL_NS : 0;
        const struct branching branching = {read_monotonic, always, world_goes_on,
                                            check_time_is_within_call};
        assert_true(branch_at_every_step(&branching) >= 1);
    }
}

TEST(a_reader_is_frozen_anywhere_on_the_fast_path)
{
    freeze_reader_everywhere(0.9, false);
}

TEST(a_reader_is_frozen_anywhere_in_a_miss)
{
    freeze_reader_everywhere(2.02, false);
}

TEST(a_reader_is_frozen_anywhere_in_its_first_read)
{
    freeze_reader_everywhere(0.9, true);
}

/* The frozen reader's other threads change over to a segment that is made meanwhile. */
static bool segment_is_replaced(void)
{
    kill_daemon();
    delete_segment();
    run_for(epochs(0.5));
    start_daemon();
    run_for(epochs(1));
    change_rate(-machine.rate_ppm);
    run_for(pause_ns);
    reader_of(frozen);
    return true;
}

TEST(a_reader_is_frozen_anywhere_on_the_fast_path_while_its_window_changes)
{
    for (size_t trial = 0; trial < 12; trial++) {
        boot_and_settle((struct setup){.seed = trial});
        sim.read_gap_ns = epochs(0.05);
        change_rate(trial % 2 ? 83333 : -83333);
        run_for(epochs(0.9));
        least_ns = sim.latest_ns;
        pause_ns = epochs(0.2 * (double)trial);
        const struct branching branching = {read_monotonic, always, segment_is_replaced,
                                            check_time_is_within_call};
        assert_true(branch_at_every_step(&branching) >= 1);
    }
}

static bool sometimes(void)
{
    static unsigned steps;

    return steps++ % 3 == 0;
}

TEST(a_reader_is_frozen_anywhere_in_a_changeover)
{
    for (size_t trial = 0; trial < 2; trial++) {
        boot_and_settle((struct setup){.seed = trial, .coarse_interval_ns = NS_PER_MS});
        sim.read_gap_ns = NS_PER_S; /* so that nobody notices before the frozen one does */
        delete_segment();
        while (machine.now_ns < sim.orphaned_until_ns + epochs(1)) {
            wake_daemon();
            machine.now_ns += NS_PER_MS / 2;
        }
        sim.read_gap_ns = epochs(0.1);
        change_rate(trial % 2 ? 83333 : -83333);
        least_ns = frozen->latest_ns[FASTCLOCK_MONOTONIC];
        pause_ns = epochs(1);
        const struct branching branching = {read_monotonic, sometimes, world_goes_on,
                                            check_time_is_within_call};
        assert_true(branch_at_every_step(&branching) >= 1);
    }
}

static void convert_a_value(void)
{
    fastclock_reader_convert(reader_of(frozen), FASTCLOCK_REALTIME, &(uint64_t){0}, &frozen_ns, 1);
}

static void check_still_joined(void)
{
    bool fast;

    client_ns(frozen, FASTCLOCK_MONOTONIC, &fast);
    if (!fast)
        broken("the join was lost");
}

TEST(a_join_is_kept_while_another_thread_maps_the_history)
{
    boot_and_settle((struct setup){0});
    sim.read_gap_ns = epochs(0.1);
    stall_daemon();
    run_for(epochs(3));
    restart_client(frozen);
    checked_read(frozen, FASTCLOCK_MONOTONIC);
    pause_ns = epochs(8);
    const struct branching branching = {convert_a_value, sometimes, world_goes_on,
                                        check_still_joined};
    assert_true(branch_at_every_step(&branching) >= 1);
}
