/* The interval that holds true time. live_for checks every read against the truth. */
#include "mixture.h"
#include "time_daemons.h"

#define SOURCE_ERROR_NS (300 * NS_PER_US)

static void begin(struct setup setup, enum time_daemon daemon, int64_t off_ns)
{
    boot_and_settle(setup);
    world_start((struct world){.daemon = daemon,
                               .has_reference = true,
                               .poll_ns = 4 * NS_PER_S,
                               .source_error_ns = SOURCE_ERROR_NS,
                               .oscillator_ppm = 40},
                off_ns);
}

static void expect_state_after(int64_t duration_ns, enum fastclock_sync state)
{
    live_for(duration_ns);
    assert_int_equal(world.last_state, state);
}

TEST(an_unsynchronised_host_is_unknown)
{
    begin((struct setup){0}, NO_TIME_DAEMON, 200 * NS_PER_MS);
    live_for(10 * NS_PER_S);
    assert_int_equal(world.known_reads, 0);
}

TEST(each_time_daemon_from_200_ms_off_on_the_counter_and_on_the_kernels_clock)
{
    for (enum time_daemon daemon = CHRONY; daemon <= TIMESYNCD; daemon++) {
        for (int trial = 0; trial < 4; trial++) {
            begin((struct setup){.policy = trial / 2 ? POLICY_OFF : POLICY_AUTO,
                                 .source_error_ns = SOURCE_ERROR_NS},
                  daemon, (trial % 2 ? 200 : -200) * NS_PER_MS);
            expect_state_after(NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
            expect_state_after(40 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
        }
    }
}

TEST(timesyncd_states_no_bound)
{
    begin((struct setup){0}, TIMESYNCD, 67 * NS_PER_MS);
    live_for(20 * NS_PER_S);
    assert_int_equal(world.known_reads, 0);
    kill_daemon();
    start_daemon();
    live_for(10 * NS_PER_S);
    assert_int_equal(world.known_reads, 0);
}

TEST(a_known_oscillator_keeps_it_close_to_chronys_own_bound)
{
    begin((struct setup){.max_drift = 1e-6}, CHRONY, 0);
    world.poll_ns = 16 * NS_PER_S;
    live_for(600 * NS_PER_S);
    world.reads = world.known_reads = world.widest_ns = 0;
    live_for(100 * NS_PER_S);
    assert_int_equal(world.known_reads, world.reads);
    /* chrony's own is the source's error, and an offset of up to twice that. */
    assert_between(world.widest_ns, 2 * SOURCE_ERROR_NS,
                   2 * (3 * SOURCE_ERROR_NS + 16 * NS_PER_US) * 5 / 4);
}

TEST(chrony_killed_in_its_fastest_slew_leaves_it_true)
{
    begin((struct setup){0}, CHRONY, 200 * NS_PER_MS);
    live_for(3 * NS_PER_S);
    world.daemon = NO_TIME_DAEMON;
    expect_state_after(30 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
    assert_true(world.utc_ns - true_ns(FASTCLOCK_REALTIME) > 2 * NS_PER_S);

    /* A daemon that starts now must not believe what chrony has left. */
    kill_daemon();
    start_daemon();
    expect_state_after(3 * NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
}

TEST(without_its_reference_it_runs_free_and_widens)
{
    begin((struct setup){0}, CHRONY, 0);
    live_for(30 * NS_PER_S);
    world.has_reference = false;
    world.oscillator_ppm += 450;
    expect_state_after(100 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
    expect_state_after(60 * NS_PER_S, FASTCLOCK_SYNC_FREE_RUNNING);
    world.has_reference = true;
    expect_state_after(NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
}

static void expect_unknown_until_update(void (*event)(void), int updates)
{
    for (enum counter_policy policy = POLICY_AUTO; policy <= POLICY_OFF; policy += POLICY_OFF) {
        begin((struct setup){.policy = policy}, CHRONY, 0);
        live_for(11 * NS_PER_S);
        event();
        expect_state_after(NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
        expect_state_after(updates * world.poll_ns, FASTCLOCK_SYNC_SYNCHRONIZED);
        expect_state_after(60 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
    }
}

static void step(void)
{
    step_by_hand(700 * NS_PER_MS);
    world.misled_polls = 3;
}

static void resume(void)
{
    suspend_and_misjudge(NS_PER_HOUR, 900 * NS_PER_MS);
    world.misled_polls = 20;
}

static void resume_with_no_daemon(void)
{
    kill_daemon();
    suspend_and_misjudge(NS_PER_HOUR, 900 * NS_PER_MS);
    live_for(NS_PER_MS);
    start_daemon();
}

TEST(after_a_step_it_is_unknown_until_the_next_update)
{
    expect_unknown_until_update(step, 1);
}

TEST(after_a_resume_it_waits_until_chronys_fit_has_caught_up)
{
    expect_unknown_until_update(resume, 65);
    expect_unknown_until_update(resume_with_no_daemon, 1);
}

TEST(ntpds_bound_is_for_an_old_sample_while_it_steers_out_a_large_offset)
{
    for (uint64_t seed = 1; seed <= 8; seed++) {
        begin((struct setup){.seed = seed}, NTPD, (seed % 2 ? 60 : -110) * NS_PER_MS);
        live_for(40 * NS_PER_S);
        /* A successor has not seen the corrections so far. */
        if (seed > 4) {
            kill_daemon();
            start_daemon();
        }
        expect_state_after(60 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
    }
}

TEST(each_of_the_last_eight_corrections_counts_and_the_jitter_stands_in_for_unseen_ones)
{
    struct ntpd_corrections corrections = {0};

    /* Each unseen one is taken as this update's 1 ms, and three times the jitter of 2 ms. */
    assert_int_equal(
        ntpd_corrections_add(&corrections, (struct correction){0, NS_PER_MS, 0.25}, 2 * NS_PER_MS),
        8 * (7 * NS_PER_MS));
    for (int64_t second = 1; second <= 8; second++)
        assert_int_equal(
            ntpd_corrections_add(&corrections, (struct correction){second * NS_PER_S}, 0),
            (8 - second) * 7 * NS_PER_MS + NS_PER_MS + second * NS_PER_S / 4);
    assert_int_equal(ntpd_corrections_add(&corrections, (struct correction){9 * NS_PER_S}, 0), 0);
}

TEST(a_settled_ntpd_is_not_much_wider_for_that)
{
    begin((struct setup){.max_drift = 1e-6}, NTPD, 0);
    live_for(300 * NS_PER_S);
    world.widest_ns = 0;
    live_for(60 * NS_PER_S);
    assert_between(world.widest_ns, 2 * SOURCE_ERROR_NS, 50 * SOURCE_ERROR_NS);
}

TEST(after_a_resume_it_waits_until_ntpd_has_no_sample_from_before)
{
    begin((struct setup){0}, NTPD, 0);
    world.has_rising_delays = true;
    live_for(41 * NS_PER_S);
    suspend_and_misjudge(60 * NS_PER_S, 100 * NS_PER_MS);
    expect_state_after(7 * world.poll_ns, FASTCLOCK_SYNC_UNKNOWN);
    expect_state_after(world.poll_ns, FASTCLOCK_SYNC_SYNCHRONIZED);
}

TEST(a_step_misleads_ntpd_even_before_a_new_daemon_has_its_first_anchor)
{
    begin((struct setup){0}, NTPD, 0);
    /* On a host that has ever slept, a new daemon waits for an update. */
    suspend_and_misjudge(NS_PER_S, 0);
    world.has_rising_delays = true;
    live_for(42500 * NS_PER_MS);
    kill_daemon();
    start_daemon();
    expect_state_after(1500 * NS_PER_MS, FASTCLOCK_SYNC_UNKNOWN);
    step_by_hand(30 * NS_PER_MS);
    expect_state_after(7 * world.poll_ns, FASTCLOCK_SYNC_UNKNOWN);
    expect_state_after(world.poll_ns, FASTCLOCK_SYNC_SYNCHRONIZED);
}

TEST(and_after_a_migration)
{
    begin((struct setup){0}, CHRONY, 0);
    live_for(11 * NS_PER_S);
    migrate(NS_PER_HOUR, machine.counter_hz);
    expect_state_after(NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
    expect_state_after(65 * world.poll_ns, FASTCLOCK_SYNC_SYNCHRONIZED);
}

TEST(no_interval_lives_through_a_leap_second_even_if_the_daemon_dies_before_it)
{
    for (int64_t dies_at_ms = 15000; dies_at_ms < 22000; dies_at_ms += 450) {
        boot_and_settle((struct setup){0});
        step_realtime(NS_PER_DAY - true_ns(FASTCLOCK_REALTIME) % NS_PER_DAY - 20 * NS_PER_S);
        world_start((struct world){CHRONY, true, 3 * NS_PER_S, SOURCE_ERROR_NS, 40}, 0);
        announce_leap_second();
        expect_state_after(15 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
        live_for((dies_at_ms - 15000) * NS_PER_MS);
        stall_daemon();
        live_for(2 * NS_PER_S);
        continue_daemon();
        expect_state_after(20 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
    }
}

TEST(one_update_after_a_leap_second_is_enough)
{
    boot_and_settle((struct setup){0});
    step_realtime(NS_PER_DAY - true_ns(FASTCLOCK_REALTIME) % NS_PER_DAY - 20 * NS_PER_S);
    world_start((struct world){CHRONY, true, 8 * NS_PER_S, SOURCE_ERROR_NS, 40}, 0);
    announce_leap_second();
    expect_state_after(25 * NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
    expect_state_after(2 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
}

TEST(a_time_daemon_that_contradicts_itself_is_doubted_for_an_update)
{
    begin((struct setup){0}, CHRONY, 0);
    live_for(11 * NS_PER_S);
    world.has_reference = false;
    world.daemon = NO_TIME_DAEMON;
    change_rate(20000);
    live_for(2 * NS_PER_S);
    machine.time_daemon.max_error_us = 333; /* it is 40 ms off by now */
    run_for(epochs(2));
    expect_state_after(NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
}

TEST(random_mixtures_always_hold_the_truth)
{
    int64_t reads = 0, known_reads = 0;

    for (uint64_t seed = 1; seed <= 40; seed++) {
        const enum time_daemon daemon = (enum time_daemon)(CHRONY + seed % 3);
        begin((struct setup){.seed = seed,
                             .policy = seed % 5 ? POLICY_AUTO : POLICY_OFF,
                             .max_drift = seed % 2 ? 5e-6 : 0,
                             .source_error_ns = SOURCE_ERROR_NS},
              daemon, (int64_t)(seed % 7) * 90 * NS_PER_MS);
        for (int event = 0; event < 25; event++) {
            const int64_t choice = between(0, 7);
            if (choice == 0)
                step_by_hand(between(-NS_PER_S, NS_PER_S));
            else if (choice == 1)
                suspend_and_misjudge(between(NS_PER_S, NS_PER_HOUR), between(-NS_PER_S, NS_PER_S));
            else if (choice == 2)
                world.has_reference = between(0, 2);
            else if (choice == 3)
                start_time_daemon(between(0, 2) ? daemon : NO_TIME_DAEMON);
            else if (choice == 4)
                (sim.daemon == DAEMON_DEAD ? start_daemon : kill_daemon)();
            else if (sim.daemon == DAEMON_DEAD)
                start_daemon();
            world.oscillator_ppm = 40 + (double)between(-24, 24) / 10;
            live_for(between(0, 8 * NS_PER_S));
        }
        reads += world.reads;
        known_reads += world.known_reads;
    }
    assert_between(known_reads, reads / 5, reads * 9 / 10);
}
