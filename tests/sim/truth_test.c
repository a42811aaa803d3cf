/* The interval that holds true time. live_for checks every read against the truth. */
#include "mixture.h"
#include "stepper.h"
#include "world.h"

static void restart_daemon(void)
{
    kill_daemon();
    start_daemon();
}

TEST(an_unsynchronised_host_is_unknown)
{
    begin_world((struct setup){0}, NO_TIME_DAEMON, 200 * NS_PER_MS);
    expect_doubt_after(10 * NS_PER_S, FASTCLOCK_DOUBT_UNSYNCHRONISED);
    assert_int_equal(world.known_reads, 0);
}

TEST(each_time_daemon_is_found_and_holds_from_100_ms_off_on_the_counter_and_on_the_kernels_clock)
{
    const enum fastclock_time_source sources[] = {[CHRONY] = FASTCLOCK_TIME_SOURCE_CHRONY,
                                                  [TIMESYNCD] = FASTCLOCK_TIME_SOURCE_TIMESYNCD,
                                                  [NTPD] = FASTCLOCK_TIME_SOURCE_KERNEL};

    for (enum time_daemon daemon = CHRONY; daemon <= NTPD; daemon++) {
        for (uint64_t trial = 0; trial < 4; trial++) {
            begin_world(
                (struct setup){.seed = trial, .policy = trial / 2 ? POLICY_OFF : POLICY_AUTO},
                daemon, (trial % 2 ? 100 : -100) * NS_PER_MS);
            expect_state_after(NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
            expect_state_after(3 * MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
            assert_int_equal(machine.segment->truth.source, sources[daemon]);
        }
    }
}

TEST(time_daemons_may_come_go_and_change_and_one_that_is_named_is_the_only_one)
{
    begin_known((struct setup){0}, CHRONY);
    start_time_daemon(NO_TIME_DAEMON);
    expect_known_throughout(10 * NS_PER_S);
    start_time_daemon(TIMESYNCD);
    expect_known_throughout(3 * MINUTE_NS);
    assert_int_equal(machine.segment->truth.source, FASTCLOCK_TIME_SOURCE_TIMESYNCD);

    begin_world((struct setup){.time_source = FASTCLOCK_TIME_SOURCE_TIMESYNCD}, CHRONY, 0);
    expect_doubt_after(2 * MINUTE_NS, FASTCLOCK_DOUBT_NO_ANSWER);
}

TEST(true_time_is_about_as_wide_as_one_sample_and_never_free_running_on_a_healthy_host)
{
    for (enum time_daemon daemon = CHRONY; daemon <= TIMESYNCD; daemon++) {
        begin_world((struct setup){0}, daemon, 0);
        world.poll_ns = 64 * NS_PER_S;
        world.jitter_ns = SAMPLE_ERROR_NS / 10;
        live_for(20 * MINUTE_NS);
        assert_between(mean_width_over(10 * MINUTE_NS), SAMPLE_ERROR_NS * 3 / 2,
                       3 * SAMPLE_ERROR_NS);
    }
}

TEST(ntpds_long_gaps_do_not_make_true_time_run_free)
{
    begin_known((struct setup){0}, NTPD);
    world.poll_ns = 64 * NS_PER_S;
    expect_known_throughout(40 * MINUTE_NS);
}

TEST(through_a_step_it_holds_and_stays_known_while_the_time_daemon_is_misled)
{
    for (enum time_daemon daemon = CHRONY; daemon <= NTPD; daemon++) {
        for (int64_t by_ms = -2000; by_ms <= 2000; by_ms += 1010) {
            begin_known((struct setup){.seed = (uint64_t)(by_ms + 2000)}, daemon);
            model.has_rising_delays = true;
            model.misled_polls = 20;
            step_by_hand(by_ms * NS_PER_MS);
            live_for(NS_PER_S);
            expect_known_throughout(4 * MINUTE_NS);
        }
    }
}

static void resume(void)
{
    suspend_and_misjudge(NS_PER_HOUR, 100 * NS_PER_MS);
}

static void resume_with_no_daemon(void)
{
    kill_daemon();
    resume();
    live_for(NS_PER_MS);
    start_daemon();
}

static void resume_before_the_first_daemon(void)
{
    kill_daemon();
    delete_segment();
    resume();
    live_for(NS_PER_MS);
    start_daemon();
}

static void resume_and_restart(void)
{
    resume();
    live_for(NS_PER_S / 2);
    restart_daemon();
}

static void resume_and_restart_on_a_new_segment(void)
{
    resume();
    live_for(NS_PER_S / 2);
    delete_segment();
    live_for(NS_PER_S / 2);
    restart_daemon();
}

static void resume_and_reload(void)
{
    resume();
    live_for(NS_PER_S / 2);
    sim.setup.source_error_ns = NS_PER_MS;
    reload_daemon();
}

static void stop_for_2_s(void)
{
    pause_guest(2010 * NS_PER_MS, false);
}

static void stop_with_no_daemon(void)
{
    kill_daemon();
    pause_guest(5 * NS_PER_S, false);
    start_daemon();
}

static void stop_and_forget(void)
{
    stop_for_2_s();
    live_for(3 * NS_PER_S);
    kill_daemon();
    machine.segment->daemon_memory[6] ^= 1;
    start_daemon();
}

static void restore_at_once(void)
{
    pause_guest(300 * NS_PER_MS, true);
}

static void migrate_the_guest(void)
{
    migrate(NS_PER_HOUR, machine.counter_hz);
    world.utc_ns += 100 * NS_PER_MS;
    world.excused_until_ns = machine.now_ns + epochs(2);
}

TEST(after_an_interruption_it_is_unknown_until_a_new_sample_or_the_kernels_hold_off)
{
    void (*const events[])(void) = {resume,
                                    resume_with_no_daemon,
                                    resume_before_the_first_daemon,
                                    resume_and_restart,
                                    resume_and_restart_on_a_new_segment,
                                    stop_for_2_s,
                                    stop_with_no_daemon,
                                    stop_and_forget,
                                    restore_at_once,
                                    resume_and_reload,
                                    migrate_the_guest};

    for (size_t trial = 0; trial < 3 * COUNT_OF(events); trial++) {
        const bool is_asked = trial % 3 != 2;
        begin_known((struct setup){.seed = trial, .has_rtc = true, .has_vmclock = true},
                    trial % 3 == 1 ? TIMESYNCD : CHRONY);
        model.manner = is_asked ? ANSWERS : HAS_NO_PORT;
        live_for(10 * NS_PER_S);
        model.misled_polls = 40;
        world.has_servers = false;
        events[trial / 3]();
        expect_state_after(4 * NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
        world.has_servers = true;
        expect_state_after(MINUTE_NS,
                           is_asked ? FASTCLOCK_SYNC_SYNCHRONIZED : FASTCLOCK_SYNC_UNKNOWN);
        if (!is_asked)
            expect_state_after(5 * MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
    }
}

TEST(the_hold_off_is_eight_of_the_longest_gaps_even_for_a_successor)
{
    begin_known((struct setup){0}, NTPD);
    model.has_rising_delays = true;
    world.poll_ns = 64 * NS_PER_S;
    live_for(20 * MINUTE_NS);
    resume_and_restart();
    forget_intervals();
    live_for(8 * world.poll_ns);
    assert_int_equal(world.known_reads, 0);
}

TEST(gaps_that_grow_after_a_disturbance_do_not_lengthen_its_hold_off)
{
    begin_known((struct setup){0}, NTPD);
    live_for(10 * MINUTE_NS);
    step_by_hand(NS_PER_MS);
    expect_known_throughout(20 * MINUTE_NS);
    world.poll_ns = 128 * NS_PER_S;
    model.has_rising_delays = true;
    live_for(70 * MINUTE_NS);
    forget_intervals();
    live_for(20 * MINUTE_NS);
    /* With no new measurement for all that time, it would have grown to 350 ms. */
    assert_in_range(world.total_width_ns / (double)world.known_reads, 1, 200 * NS_PER_MS);
}

TEST(a_successor_carries_on_from_the_anchor_unless_that_is_damaged_or_old)
{
    begin_known((struct setup){0}, CHRONY);
    world.has_servers = false;
    restart_daemon();
    expect_state_after(3 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
    kill_daemon();
    machine.segment->daemon_memory[6] ^= UINT64_C(1) << 30;
    start_daemon();
    expect_state_after(3 * NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);

    begin_known((struct setup){0}, CHRONY);
    world.has_servers = false;
    kill_daemon();
    live_for(6 * MINUTE_NS);
    start_daemon();
    expect_state_after(3 * NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
}

TEST(a_first_daemon_takes_nothing_from_before_a_step_that_it_could_not_see)
{
    for (enum time_daemon daemon = CHRONY; daemon <= TIMESYNCD; daemon++) {
        begin_known((struct setup){0}, daemon);
        kill_daemon();
        delete_segment();
        world.has_servers = false;
        step_by_hand(-300 * NS_PER_MS);
        start_daemon();
        expect_state_after(10 * NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
    }
}

TEST(a_first_daemon_waits_before_it_believes_a_bound_that_was_already_in_the_kernel)
{
    begin_known((struct setup){0}, NTPD);
    kill_daemon();
    delete_segment();
    step_by_hand(100 * NS_PER_MS);
    live_for(40 * NS_PER_S);
    sim.setup.doubts_first_bound = true;
    start_daemon();
    forget_intervals();
    live_for(290 * NS_PER_S);
    assert_int_equal(world.known_reads, 0);
    expect_state_after(30 * MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
}

TEST(true_time_holds_when_the_oscillator_changes_within_max_drift_and_the_time_daemon_lags)
{
    for (int trial = 0; trial < 4; trial++) {
        const double change_ppm = trial / 2 ? -50 : 14;
        begin_world((struct setup){.max_drift = trial / 2 ? 51e-6 : 0},
                    trial % 2 ? CHRONY : TIMESYNCD, 0);
        world.poll_ns = 256 * NS_PER_S;
        world.sample_error_ns = 200 * NS_PER_US;
        world.jitter_ns = 100 * NS_PER_US;
        live_for(30 * MINUTE_NS);
        world.oscillator_ppm += change_ppm;
        expect_known_throughout(15 * MINUTE_NS);
    }
}

TEST(a_larger_max_drift_drops_the_anchor_that_rested_on_the_smaller)
{
    begin_known((struct setup){0}, CHRONY);
    start_time_daemon(NO_TIME_DAEMON); /* or its last sample would give a new anchor at once */
    sim.setup.max_drift = 100e-6;
    reload_daemon();
    forget_intervals();
    live_for(3 * NS_PER_S);
    assert_true(world.known_reads < world.reads);
}

TEST(an_oscillator_that_changes_by_more_is_caught_at_the_next_sample)
{
    begin_known((struct setup){0}, CHRONY);
    world.utc_ns += 50 * NS_PER_MS;
    world.excused_until_ns = machine.now_ns + 18 * NS_PER_S;
    while (world.last_state != FASTCLOCK_SYNC_UNKNOWN)
        live_for(NS_PER_MS);
    expect_doubt_after(NS_PER_MS, FASTCLOCK_DOUBT_CONTRADICTED);
    expect_state_after(20 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
    assert_int_equal(machine.segment->report.contradictions, 1);
}

TEST(chrony_killed_in_its_fastest_slew_leaves_it_true)
{
    begin_world((struct setup){0}, CHRONY, 900 * NS_PER_MS);
    live_for(9 * NS_PER_S);
    start_time_daemon(NO_TIME_DAEMON);
    expect_state_after(MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
    assert_true(world.utc_ns - true_ns(FASTCLOCK_REALTIME) > 2 * NS_PER_S);

    /* A first daemon must not believe what chrony has left. */
    kill_daemon();
    delete_segment();
    start_daemon();
    expect_state_after(3 * NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
}

TEST(without_its_servers_it_runs_free_and_widens)
{
    for (enum time_daemon daemon = CHRONY; daemon <= NTPD; daemon++) {
        begin_known((struct setup){0}, daemon);
        world.has_servers = false;
        world.oscillator_ppm += 10;
        expect_state_after(2 * MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
        expect_state_after((daemon == NTPD ? 36 : 4) * MINUTE_NS, FASTCLOCK_SYNC_FREE_RUNNING);
        world.has_servers = true;
        expect_state_after(3 * MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
    }
}

TEST(at_the_longest_polls_that_takes_up_to_three_of_them_and_two_minutes)
{
    for (enum time_daemon daemon = CHRONY; daemon <= TIMESYNCD; daemon++) {
        begin_known((struct setup){0}, daemon);
        world.poll_ns = 1024 * NS_PER_S;
        expect_known_throughout(2 * world.poll_ns);
        world.has_servers = false;
        expect_state_after(3 * world.poll_ns + 135 * NS_PER_S, FASTCLOCK_SYNC_FREE_RUNNING);
    }
}

TEST(each_pause_is_counted_once_with_its_kind_and_length_and_so_is_each_change_of_state)
{
    const struct {
        void (*event)(void);
        struct pause pause;
    } cases[] = {{resume, {"suspend", NS_PER_HOUR}},
                 {stop_for_2_s, {"pause", 2 * NS_PER_S}},
                 {restore_at_once, {"restore", 0}},
                 {migrate_the_guest, {"counter_jump", 0}}};

    begin_known((struct setup){.has_rtc = true, .has_vmclock = true}, CHRONY);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cases[i].event();
        expect_state_after(40 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
        assert_string_equal(sim.last_pause.kind, cases[i].pause.kind);
        assert_between(sim.last_pause.length_ns - cases[i].pause.length_ns, -NS_PER_S, NS_PER_S);
        assert_int_equal(machine.segment->report.pauses, i + 1);
        assert_int_equal(machine.segment->report.utc_state_changes, 1 + 2 * (i + 1));
    }
}

TEST(while_it_is_off_it_is_unknown_and_afterwards_no_older_sample_is_taken)
{
    begin_known((struct setup){0}, CHRONY);
    world.has_servers = false;
    sim.setup.time_source = FASTCLOCK_TIME_SOURCE_OFF;
    reload_daemon();
    expect_doubt_after(NS_PER_S, FASTCLOCK_DOUBT_OFF);
    pause_guest(5 * NS_PER_S, false);
    sim.setup.time_source = FASTCLOCK_TIME_SOURCE_NONE;
    reload_daemon();
    expect_doubt_after(10 * NS_PER_S, FASTCLOCK_DOUBT_AWAITS_UPDATE);
    world.has_servers = true;
    expect_state_after(20 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
}

TEST(a_silent_or_malformed_answer_narrows_nothing_and_the_kernel_does_not_stand_in_at_once)
{
    for (int trial = 0; trial < 4; trial++) {
        begin_known((struct setup){.source_error_ns = 1}, trial / 2 ? CHRONY : TIMESYNCD);
        const size_t row = trial / 2 ? CHRONY_ROW : TIMESYNCD_ROW;
        model.manner = trial % 2 ? IS_SILENT : SENDS_NONSENSE;
        live_for(2 * NS_PER_S);
        const struct fix before = sim.main_loop.utc.memory.estimator.anchors[row].fix;
        expect_known_throughout(50 * NS_PER_S);
        assert_memory_equal(&sim.main_loop.utc.memory.estimator.anchors[row].fix, &before,
                            sizeof before);
        live_for(20 * NS_PER_S);
        assert_int_equal(machine.segment->truth.source, FASTCLOCK_TIME_SOURCE_KERNEL);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the hook's type
static void update_mid_round(uint8_t *reply)
{
    if (reply[5] == COUNT_REQUEST)
        correct_as_chrony((double)random_between(&machine.random, -NS_PER_S, NS_PER_S) / 50);
}

TEST(a_falseticker_and_a_round_with_an_update_in_it_are_left_out)
{
    begin_known((struct setup){0}, CHRONY);
    model.has_falseticker = true;
    expect_known_throughout(20 * NS_PER_S);
    model.before_reply = update_mid_round;
    expect_known_throughout(20 * NS_PER_S);
}

TEST(phc2sys_needs_source_error_and_a_step_that_it_corrects_by_frequency_is_waited_out)
{
    begin_world((struct setup){0}, PHC2SYS, 0);
    world.poll_ns = NS_PER_S;
    world.jitter_ns = NS_PER_US;
    expect_doubt_after(10 * NS_PER_S, FASTCLOCK_DOUBT_NO_BOUND);
    sim.setup.source_error_ns = 100 * NS_PER_US;
    reload_daemon();
    expect_state_after(10 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
    step_by_hand(30 * NS_PER_MS);
    live_for(NS_PER_S);
    expect_known_throughout(6 * MINUTE_NS);
    assert_between(mean_width_over(MINUTE_NS), 0, 2 * NS_PER_MS);
}

TEST(no_stall_or_late_second_makes_a_daemon_with_no_bound_seem_to_state_one)
{
    begin_world((struct setup){0}, TIMESYNCD, 67 * NS_PER_MS);
    model.manner = HAS_NO_PORT;
    world.stalls_one_call_in = 4;
    for (world.second_lateness_ns = 0; world.second_lateness_ns < 90 * NS_PER_MS;
         world.second_lateness_ns += 15 * NS_PER_MS)
        live_for(MINUTE_NS);
    assert_int_equal(world.known_reads, 0);
}

TEST(ntpds_bound_is_for_an_old_sample_while_it_steers_out_a_large_offset)
{
    for (uint64_t seed = 1; seed <= 8; seed++) {
        begin_world((struct setup){.seed = seed}, NTPD, (seed % 2 ? 60 : -110) * NS_PER_MS);
        world.poll_ns = 4 * NS_PER_S;
        world.sample_error_ns = world.jitter_ns = 300 * NS_PER_US;
        live_for(40 * NS_PER_S);
        /* A first daemon has not seen the corrections so far. */
        if (seed > 4) {
            kill_daemon();
            delete_segment();
            start_daemon();
        }
        expect_state_after(MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
    }
}

static void begin_before_leap(enum time_daemon daemon, bool ignores_leaps, int direction)
{
    begin_world((struct setup){.realtime_ns = (20819 * 86400LL - 160) * NS_PER_S}, daemon, 0);
    model.ignores_leaps = ignores_leaps;
    announce_leap_second(direction);
    expect_state_after(world.leap_ns - utc_now_ns() - 6 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
}

TEST(no_interval_lives_through_a_leap_second_whatever_the_time_daemon_does_about_it)
{
    for (int trial = 0; trial < 8; trial++) {
        begin_before_leap(trial % 4 ? (enum time_daemon)(trial % 4) : CHRONY, trial % 4 == 0,
                          trial < 4 ? 1 : -1);
        expect_doubt_after(5 * NS_PER_S, FASTCLOCK_DOUBT_LEAP);
        expect_state_after(3 * MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
        assert_int_equal(machine.segment->report.leap_seconds, 1);
    }
}

TEST(no_interval_lives_through_a_leap_second_if_either_daemon_stops_just_before_it)
{
    for (int64_t after_ms = 0; after_ms < 7000; after_ms += 450) {
        begin_before_leap(CHRONY, true, 1);
        if (after_ms % 4)
            start_time_daemon(NO_TIME_DAEMON);
        live_for(after_ms * NS_PER_MS);
        kill_daemon();
        live_for(2 * NS_PER_S);
        start_daemon();
        live_for(20 * NS_PER_S);
        if (after_ms % 4)
            start_time_daemon(CHRONY);
        expect_state_after(3 * MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
    }
}

static char last_seen[sizeof(struct fastclock_truth)];

static bool bound_changed(void)
{
    const bool changed = memcmp(last_seen, &machine.segment->truth, sizeof last_seen) != 0;

    memcpy(last_seen, &machine.segment->truth, sizeof last_seen);
    return changed;
}

static bool clients_read_meanwhile(void)
{
    forget_intervals();
    check_interval(&sim.clients[0]);
    if (world.last_state == FASTCLOCK_SYNC_UNKNOWN)
        broken("a reader was turned away while the bound was written");
    return false;
}

/* The time that has passed would hide a torn read, whose two ends are from different moments. */
static void check_width(void)
{
    if (world.total_width_ns < 0 || world.total_width_ns > 20 * NS_PER_MS)
        broken("a reader got an interval of %.0f ns", world.total_width_ns);
}

TEST(the_bounds_writer_stops_anywhere)
{
    for (enum counter_policy policy = POLICY_AUTO; policy <= POLICY_OFF; policy += POLICY_OFF) {
        begin_known((struct setup){.policy = policy}, CHRONY);
        machine.now_ns +=
            sim.main_loop.calibrator_due_ns - true_ns(FASTCLOCK_MONOTONIC) + NS_PER_MS;
        bound_changed();
        const struct branching branching = {wake_daemon, bound_changed, clients_read_meanwhile,
                                            check_width};
        assert_true(branch_at_every_step(&branching) >= 4);
    }
}

static void read_true_time(void)
{
    check_interval(&sim.clients[0]);
}

static bool both_bounds_are_rewritten(void)
{
    run_for(3 * LONGEST_SLEEP_NS);
    reader_of(&sim.clients[0]);
    return true;
}

TEST(an_interval_holds_though_its_reader_is_frozen_at_any_instruction)
{
    for (enum counter_policy policy = POLICY_AUTO; policy <= POLICY_OFF; policy += POLICY_OFF) {
        begin_known((struct setup){.policy = policy}, CHRONY);
        read_true_time();
        forget_intervals();
        const struct branching branching = {read_true_time, always, both_bounds_are_rewritten,
                                            check_width};
        assert_true(branch_at_every_step(&branching) >= 20);
    }
}

static void upset_at_random(enum time_daemon daemon)
{
    const int64_t choice = between(0, 11);
    /* What happens before the first daemon has looked is a documented limit. */
    const bool may_disturb = machine.segment && machine.segment->daemon_memory[0] != 0;

    if (choice == 0 && may_disturb) {
        step_by_hand(between(-NS_PER_S, NS_PER_S) / (between(0, 1) ? 1 : 30));
        model.misled_polls = (int)between(0, 12);
    } else if (choice == 1 && may_disturb) {
        suspend_and_misjudge(between(NS_PER_S, NS_PER_HOUR), between(-NS_PER_S, NS_PER_S));
        model.misled_polls = (int)between(0, 12);
    } else if (choice == 2 && may_disturb && sim.daemon == DAEMON_RUNNING) {
        pause_guest(between(3 * NS_PER_S, NS_PER_HOUR), between(0, 1));
        live_for(3 * NS_PER_S);
    } else if (choice == 3) {
        world.has_servers = between(0, 2);
    } else if (choice == 4) {
        start_time_daemon(between(0, 2) ? daemon : NO_TIME_DAEMON);
    } else if (choice == 5 && sim.daemon == DAEMON_RUNNING) {
        (between(0, 1) ? kill_daemon : stall_daemon)();
    } else if (choice == 6 && sim.daemon == DAEMON_RUNNING) {
        sim.setup.source_error_ns = between(0, 2) * NS_PER_MS;
        reload_daemon();
    } else if (choice == 7 && sim.daemon == DAEMON_RUNNING && machine.files_made < 20) {
        delete_segment();
    } else if (sim.daemon != DAEMON_RUNNING) {
        (sim.daemon == DAEMON_DEAD ? start_daemon : continue_daemon)();
    }
}

TEST(random_mixtures_always_hold_the_truth)
{
    const char *asked = getenv("FASTCLOCK_SIM_SEEDS");
    const uint64_t seeds = asked ? strtoull(asked, NULL, 10) : 90;
    int64_t reads = 0, known_reads = 0;

    for (uint64_t seed = 1; seed <= seeds; seed++) {
        const enum time_daemon daemon = (enum time_daemon)(CHRONY + seed % 3);
        begin_world((struct setup){.seed = seed,
                                   .policy = seed % 5 ? POLICY_AUTO : POLICY_OFF,
                                   .has_rtc = true,
                                   .has_vmclock = seed % 2},
                    daemon, (int64_t)(seed % 7) * 20 * NS_PER_MS);
        world.poll_ns = 8 * NS_PER_S;
        world.stalls_one_call_in = seed % 4 ? 0 : 20;
        for (int event = 0; event < 30; event++) {
            live_for(between(0, 1) ? between(0, NS_PER_S) : between(0, MINUTE_NS));
            upset_at_random(daemon);
            world.oscillator_ppm = 40 + (double)between(-70, 70) / 10;
        }
        reads += world.reads;
        known_reads += world.known_reads;
    }
    assert_between(known_reads, reads / 4, reads * 9 / 10);
}

TEST(true_time_holds_and_stays_known_when_the_segment_is_zeroed)
{
    begin_known((struct setup){0}, CHRONY);
    world.has_servers = false;
    zero_segment();
    expect_state_after(2 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
}
