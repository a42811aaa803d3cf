/* What the kernel and the hardware can do to time. */
#include <math.h>

#include "sim.h"

static void expect_steady(void)
{
    forget_measurements();
    run_for(epochs(300));
    assert_int_equal(sim.fast_reads, sim.reads);
    assert_between(sim.reads_beyond_steady, 0, sim.reads / 100);
}

TEST(a_steady_kernel_is_followed_to_20_ns)
{
    boot_and_settle((struct setup){0});
    expect_steady();
    assert_int_equal(machine.segment->report.missed_epochs, 0);
    assert_int_equal(machine.segment->report.counter_jumps, 0);
}

/* At 40 points of an epoch, up and down. Prints the figures that docs/guarantees.md quotes. */
static void follow_rate_change(double ppm, double settle_epochs)
{
    double worst = 0, slowest = 0;

    boot_and_settle((struct setup){.seed = (uint64_t)ppm});
    for (int trial = 0; trial < 40; trial++) {
        const int64_t changed_ns = machine.now_ns;
        forget_measurements();
        change_rate(trial % 2 ? 0 : trial % 4 ? -ppm : ppm);
        run_for(epochs(80.37));
        worst = fmax(worst, (double)(sim.worst_ns - STEADY_NS) / ((double)epochs(1) * ppm * 1e-6));
        slowest =
            fmax(slowest, (double)(sim.last_beyond_steady_ns - changed_ns) / (double)epochs(1));
        assert_int_equal(sim.fast_reads, sim.reads);
    }
    print_message("# %g ppm: %.2f epochs x change beyond 20 ns, for %.1f epochs\n", ppm, worst,
                  slowest);
    assert_true(worst <= 3);
    assert_true(slowest <= settle_epochs);
}

TEST(the_rate_changes_by_1_ppm)
{
    follow_rate_change(1, 25);
}

TEST(the_rate_changes_by_50_ppm)
{
    follow_rate_change(50, 5);
}

TEST(the_rate_changes_by_500_ppm)
{
    follow_rate_change(500, 5);
}

TEST(the_rate_changes_by_83333_ppm)
{
    follow_rate_change(83333, 5);
}

TEST(realtime_follows_a_step_at_once_and_monotonic_does_not)
{
    const int64_t steps_ns[] = {NS_PER_MS,    -NS_PER_MS,    NS_PER_HOUR,  -NS_PER_HOUR,
                                30 * YEAR_NS, -30 * YEAR_NS, -30 * YEAR_NS};

    boot_and_settle((struct setup){0});
    sim.read_gap_ns = 50 * NS_PER_US;
    for (size_t i = 0; i < COUNT_OF(steps_ns); i++) {
        step_realtime(steps_ns[i]);
        run_for(epochs(3.3));
    }
    assert_int_equal(machine.segment->report.steps, COUNT_OF(steps_ns));
    assert_between(sim.worst_ns, 0, STEADY_NS);
}

TEST(a_leap_second_moves_realtime_and_leaves_tai)
{
    boot_and_settle((struct setup){0});
    for (int direction = 1; direction >= -1; direction -= 2) {
        const int64_t tai_ns = checked_read(&sim.clients[1], FASTCLOCK_TAI);
        const int64_t realtime_ns = checked_read(&sim.clients[1], FASTCLOCK_REALTIME);
        leap_second(direction);
        run_for(NS_PER_MS);
        assert_between(checked_read(&sim.clients[1], FASTCLOCK_TAI) - tai_ns, NS_PER_MS,
                       2 * NS_PER_MS);
        assert_between(checked_read(&sim.clients[1], FASTCLOCK_REALTIME) - realtime_ns +
                           direction * NS_PER_S,
                       NS_PER_MS, 2 * NS_PER_MS);
    }
}

TEST(a_new_tai_offset_is_followed_though_no_timer_reports_it)
{
    boot_and_settle((struct setup){0});
    set_tai_offset(38);
    run_for(epochs(1.1));
    const int64_t *base_ns = machine.segment->ring[0].base_ns;
    assert_int_equal(base_ns[FASTCLOCK_TAI] - base_ns[FASTCLOCK_REALTIME], 38 * NS_PER_S);
    run_for(epochs(5));
}

static void sleep_for_an_hour(bool counter_resets)
{
    boot_and_settle((struct setup){0});
    for (int nap = 1; nap <= 8; nap++) {
        suspend(NS_PER_HOUR, counter_resets);
        /* Before the daemon has woken. */
        assert_between(checked_read(&sim.clients[1], FASTCLOCK_REALTIME) -
                           true_ns(FASTCLOCK_REALTIME),
                       -1000, epochs(2));
        assert_between(checked_read(&sim.clients[2], FASTCLOCK_BOOTTIME) -
                           true_ns(FASTCLOCK_MONOTONIC),
                       nap * NS_PER_HOUR - 1000, nap * NS_PER_HOUR + epochs(2));
        run_for(epochs(20.3));
        assert_int_equal(machine.segment->report.counter_jumps, nap);
    }
    expect_steady();
}

TEST(a_suspend_with_the_counter_running_on)
{
    sleep_for_an_hour(false);
}

TEST(a_suspend_that_resets_the_counter)
{
    sleep_for_an_hour(true);
}

TEST(a_migration_moves_the_counter_or_changes_its_rate)
{
    const struct {
        int64_t jump_ns, counter_hz;
    } hosts[] = {{NS_PER_HOUR, 2600000000}, {-2 * NS_PER_HOUR, 2600000000}, {NS_PER_MS, 2600000000},
                 {0, 2100000000},           {NS_PER_S, 3400000000},         {0, 3450000000}};

    boot_and_settle((struct setup){0});
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        const uint64_t jumps = machine.segment->report.counter_jumps;
        run_for(epochs(0.4));
        migrate(hosts[i].jump_ns, hosts[i].counter_hz);
        if (llabs(hosts[i].jump_ns) >= NS_PER_S)
            expect_reason(FASTCLOCK_REASON_CALIBRATING, "tsc");
        run_for(epochs(20));
        assert_between(machine.segment->report.counter_jumps, jumps + 1, jumps + 2);
        expect_steady();
    }
}

TEST(clients_leave_a_counter_that_the_kernel_marks_unstable)
{
    boot_and_settle((struct setup){0});
    machine_set_clocksources("hpet", "hpet acpi_pm");
    set_counter_fit(false);
    run_for(NS_PER_S);
    expect_reason(FASTCLOCK_REASON_COUNTER_UNFIT, "marked tsc unstable");

    sim.setup.policy = POLICY_FORCE;
    reload_daemon();
    set_counter_fit(true);
    run_for(NS_PER_S);
    expect_reason(FASTCLOCK_REASON_FAST, "Counter=force");
    assert_int_equal(machine.segment->report.missed_epochs, 0);
}

TEST(a_core_that_is_off_is_never_used_under_any_policy)
{
    for (enum counter_policy policy = POLICY_AUTO; policy <= POLICY_FORCE; policy++) {
        boot((struct setup){.policy = policy});
        machine.cores =
            (struct core_comparison){.skewed_cpu = 3, .skew_cycles = machine.counter_hz * 16 / 10};
        set_counter_fit(false);
        start_daemon();
        run_for(2 * NS_PER_S);
        assert_int_equal(sim.fast_reads, 0);
        expect_reason(FASTCLOCK_REASON_COUNTER_UNFIT, "CPU 3's counter");
    }
}

TEST(a_core_that_wakes_from_a_suspend_off_is_noticed)
{
    boot_and_settle((struct setup){0});
    machine.cores = (struct core_comparison){.skewed_cpu = 1, .skew_cycles = -5000};
    suspend(NS_PER_HOUR, true);
    set_counter_fit(false);
    run_for(NS_PER_S);
    assert_int_equal(sim.fast_reads, 0);
    expect_reason(FASTCLOCK_REASON_COUNTER_UNFIT, "CPU 1's counter");
}

TEST(counter_off_sends_everyone_to_the_kernel)
{
    boot_and_settle((struct setup){0});
    sim.setup.policy = POLICY_OFF;
    reload_daemon();
    set_counter_fit(false);
    run_for(NS_PER_S);
    expect_reason(FASTCLOCK_REASON_COUNTER_OFF, "Counter=off");
    assert_between(sim.worst_ns, 0, STEADY_NS);
}

TEST(a_good_tsc_is_used_under_kvm_clock)
{
    boot((struct setup){0});
    machine_set_clocksources("kvm-clock", "kvm-clock tsc acpi_pm");
    start_daemon();
    run_for(NS_PER_S);
    expect_reason(FASTCLOCK_REASON_FAST, "kvm-clock");
}

TEST(a_day_at_80_ppm_leaves_no_drift)
{
    boot_and_settle((struct setup){.counter_hz = 2700000000, .epoch_ns = 100 * NS_PER_MS});
    change_rate(80);
    sim.read_gap_ns = NS_PER_S;
    run_for(NS_PER_DAY);
    sim.read_gap_ns = epochs(0.1);
    expect_steady();
}

TEST(realtime_does_not_go_back_when_the_clock_has_run_ahead)
{
    boot_and_settle((struct setup){0});
    sim.read_gap_ns = 20 * NS_PER_US;
    change_rate(-83333);
    run_for(epochs(1.5));
    assert_true(checked_read(&sim.clients[1], FASTCLOCK_REALTIME) >
                true_ns(FASTCLOCK_REALTIME) + NS_PER_MS);
    run_for(epochs(5));
    expect_steady();
}

TEST(any_counter_is_as_accurate_in_its_own_cycles)
{
    const struct setup hosts[] = {
        {.counter_hz = 24000000},
        {.counter_hz = 6000000000},
        {.counter_hz = 6000000000, .epoch_ns = 100 * NS_PER_MS},
        {.counter_hz = 1000000000, .epoch_ns = 2 * NS_PER_MS},
        {.counter = (UINT64_C(1) << 63) - 5000000000}, /* crosses it in the second half */
        {.uptime_ns = 20 * YEAR_NS},
    };

    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        boot_and_settle(hosts[i]);
        run_for(epochs(300));
        assert_int_equal(sim.fast_reads, sim.reads);
        assert_between(sim.worst_ns, 0, STEADY_NS + NS_PER_S / machine.counter_hz);
    }
}

TEST(a_counter_that_moves_in_big_steps_gets_a_bound_to_match)
{
    boot((struct setup){.counter_hz = 1000000000});
    machine.counter_step = 500;
    start_daemon();
    run_for(epochs(300));
    assert_between(machine.segment->ring[0].error_ns, 500, 3000);
    assert_int_equal(machine.segment->report.counter_jumps, 0);
}

static int calls_left, interrupted_calls, last_interruption_ms;

static void interrupt(void)
{
    if (--calls_left < 0 && interrupted_calls-- > 0)
        machine.now_ns += interrupted_calls > 0
                              ? random_between(&machine.random, 0, 100 * NS_PER_US)
                              : NS_PER_MS * last_interruption_ms;
}

TEST(an_interrupted_sample_is_discarded)
{
    boot_and_settle((struct setup){0});
    for (int call = 0; call < 200; call++) {
        stall_daemon();
        run_for(sim.main_loop.calibrator_due_ns - true_ns(FASTCLOCK_MONOTONIC));
        continue_daemon();
        /* Once for 10 ms; or, every other time, in each bracket of a sample. */
        calls_left = call;
        interrupted_calls = call % 2 ? 1 : 60;
        last_interruption_ms = call % 2 ? 10 : 0;
        machine.before_call = interrupt;
        wake_daemon();
        machine.before_call = NULL;
        run_for(epochs(4));
    }
    assert_between(sim.worst_ns, 0, STEADY_NS);
    assert_int_equal(machine.segment->report.counter_jumps, 0);
}

TEST(a_slow_kernel_call_widens_the_bound)
{
    boot_and_settle((struct setup){0});
    const uint32_t usual_ns = machine.segment->ring[0].error_ns;

    machine.call_ns = 640;
    machine_set_clocksources("hpet", "tsc hpet");
    run_for(epochs(300));
    change_rate(500);
    run_for(epochs(300));
    assert_int_equal(sim.fast_reads, sim.reads);
    assert_between(machine.segment->ring[0].error_ns, 5 * usual_ns, 2000);
}
