/* What can happen to the daemon. Most of it happens just after the kernel's rate has changed, when
 * the line and the kernel are a millisecond apart and a careless changeover would show. */
#include "common/slot.h"
#include "daemon/core/publisher.h"
#include "sim.h"

static const double swings_ppm[] = {83333, -83333};

static void expect_fast_within_3_epochs(void)
{
    const int64_t returned_ns = machine.now_ns;

    forget_measurements();
    run_for(epochs(10));
    assert_between(sim.last_slow_ns - returned_ns, 0, epochs(3));
}

static void stall_for(int64_t stall_ns)
{
    boot_and_settle((struct setup){0});
    for (int trial = 0; trial < 24; trial++) {
        change_rate(swings_ppm[trial % 2]);
        run_for(epochs(0.13 * trial));
        stall_daemon();
        run_for(earlier_of(stall_ns, epochs(4)));
        if (stall_ns > epochs(4)) {
            machine.now_ns += stall_ns;
            run_for(epochs(2));
            expect_reason(FASTCLOCK_REASON_DAEMON_SILENT, "");
        }
        continue_daemon();
        expect_fast_within_3_epochs();
    }
    assert_int_equal(machine.segment->report.counter_jumps, 0);
}

TEST(stalled_for_an_epoch)
{
    stall_for(13 * NS_PER_MS);
}

TEST(stalled_for_a_lap_of_the_ring)
{
    stall_for(39 * NS_PER_MS);
    assert_between(machine.segment->report.missed_epochs, 24 * 2, 24 * 4);
}

TEST(stalled_for_an_hour)
{
    stall_for(NS_PER_HOUR);
}

TEST(killed_and_restarted)
{
    boot_and_settle((struct setup){0});
    for (int trial = 0; trial < 60; trial++) {
        change_rate(swings_ppm[trial % 2]);
        run_for(epochs(0.31 * (trial % 7)));
        kill_daemon();
        run_for(epochs(0.09 * trial));
        start_daemon();
        expect_fast_within_3_epochs();
    }
    assert_int_equal(machine.segment->report.restarts, 60);
}

TEST(a_quick_restart_costs_no_slow_read)
{
    boot_and_settle((struct setup){0});
    run_for(sim.main_loop.calibrator_due_ns - true_ns(FASTCLOCK_MONOTONIC) + epochs(0.5));
    kill_daemon();
    start_daemon();
    run_for(epochs(10));
    assert_int_equal(sim.fast_reads, sim.reads);
}

TEST(restarted_with_another_epoch_length)
{
    const int64_t lengths_ms[] = {2, 100, 16, 32, 8, 100, 4, 16};

    boot_and_settle((struct setup){0});
    for (size_t trial = 0; trial < 5 * COUNT_OF(lengths_ms); trial++) {
        const int64_t old_epoch_ns = epochs(1);
        change_rate(trial % 2 ? 500 : -500);
        kill_daemon();
        run_for(epochs(0.11 * (double)(trial % 13)));
        sim.setup.epoch_ns = lengths_ms[trial % COUNT_OF(lengths_ms)] * NS_PER_MS;
        start_daemon();
        /* The predecessor's slots run out first, at their own length. */
        sim.may_be_slow_until_ns += 2 * old_epoch_ns;
        sim.allowance_until_ns += 2 * old_epoch_ns + epochs(3);
        run_for(2 * old_epoch_ns + epochs(10));
        assert_between(slot_length_ns(&machine.segment->ring[0]), epochs(0.99), epochs(1.01));
    }
}

TEST(a_daemon_that_starts_late_takes_running_clients_over_without_a_step_back)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        boot((struct setup){.seed = seed});
        run_for(epochs(5));
        expect_reason(FASTCLOCK_REASON_SEGMENT_MISSING, "");
        start_daemon();
        /* They find the segment while its line is behind the kernel, or ahead of it. */
        run_for(ATTACH_INTERVAL_NS - epochs(6.3));
        change_rate(swings_ppm[seed % 2]);
        sim.read_gap_ns = 30 * NS_PER_US;
        run_for(epochs(8));
        assert_true(sim.clients[1].attached);
    }
}

TEST(old_slots_are_refused_when_a_reset_counter_comes_round_to_them)
{
    boot_and_settle((struct setup){.uptime_ns = 10 * NS_PER_S});
    const uint64_t old_counter = true_counter();

    kill_daemon();
    suspend(NS_PER_HOUR, true);
    while (true_counter() < old_counter + (uint64_t)machine.counter_hz)
        run_for(NS_PER_S);
    assert_int_equal(sim.fast_reads, 0);

    start_daemon();
    expect_fast_within_3_epochs();
    assert_int_equal(machine.segment->report.counter_jumps, 1);
}

TEST(a_successor_withdraws_slots_from_before_a_reset)
{
    boot_and_settle((struct setup){0});
    kill_daemon();
    suspend(NS_PER_HOUR, true);
    start_daemon();
    run_for(epochs(10));
    assert_true(machine.segment->ring[0].sequence < UINT64_C(1) << 32);
    expect_reason(FASTCLOCK_REASON_FAST, "");
}

TEST(a_successor_mends_a_damaged_ring)
{
    boot_and_settle((struct setup){0});
    kill_daemon();
    run_for(epochs(3));
    machine.segment->timeline.floor_ns = INT64_MAX;
    machine.segment->ring[0].base_ns[FASTCLOCK_MONOTONIC] += YEAR_NS;
    machine.segment->ring[1].mult = UINT64_MAX;
    run_for(epochs(3));
    start_daemon();
    expect_fast_within_3_epochs();
}

TEST(coarse_clocks_never_go_back_when_their_source_changes)
{
    boot_and_settle((struct setup){.coarse_interval_ns = NS_PER_MS});
    sim.read_gap_ns = 20 * NS_PER_US;
    for (int trial = 0; trial < 60; trial++) {
        bool hit;
        const int64_t ns = process_coarse_ns(&sim.clients[1].process, FASTCLOCK_MONOTONIC, &hit);
        assert_true(hit);
        assert_between(true_ns(FASTCLOCK_MONOTONIC) - ns, 0, NS_PER_MS * 11 / 10);
        kill_daemon();
        run_for((int64_t)trial * 170 * NS_PER_US);
        restart_client(&sim.clients[2]);
        run_for(NS_PER_MS);
        start_daemon();
        run_for(epochs(4.03));
    }
}
