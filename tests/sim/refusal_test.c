/* True time never believes more than its source does. live_for checks every read against the truth,
 * which is what the time daemon goes on believing while its servers lie. */
#include "world.h"

#define LIE_NS (5 * NS_PER_S)

TEST(a_server_that_chrony_refuses_from_the_start_gives_no_interval_and_the_reason_says_so)
{
    for (enum refusal refusal = NOT_SELECTABLE; refusal < REFUSALS; refusal++) {
        begin_world((struct setup){0}, CHRONY, 0);
        model.refusal = refusal;
        model.lie_ns = LIE_NS;
        expect_doubt_after(MINUTE_NS, refusal == NOT_SELECTABLE ? FASTCLOCK_DOUBT_UNSYNCHRONISED
                                                                : FASTCLOCK_DOUBT_NOT_FOLLOWED);
        assert_int_equal(world.known_reads, 0);
    }
}

static void expect_to_run_free_until_it_follows_again(int64_t after_ns)
{
    model.lie_ns = LIE_NS;
    expect_state_after(after_ns, FASTCLOCK_SYNC_FREE_RUNNING);
    assert_int_equal(machine.segment->report.contradictions, 0);
    model.lie_ns = 0;
    live_for(world.poll_ns);
    model.refusal = FOLLOWS;
    model.follows_nobody = false;
    expect_state_after(3 * MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
}

TEST(a_server_that_chrony_begins_to_refuse_leaves_the_interval_running_free)
{
    for (enum refusal refusal = NOT_SELECTABLE; refusal < REFUSALS; refusal++) {
        begin_known((struct setup){0}, CHRONY);
        model.refusal = refusal;
        expect_to_run_free_until_it_follows_again(3 * MINUTE_NS);
    }
}

/* The last update is then about as recent as the sample that was refused. */
TEST(a_refused_server_leaves_the_interval_running_free_at_polls_of_two_seconds)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        begin_known((struct setup){.seed = seed}, CHRONY);
        world.poll_ns = 2 * NS_PER_S;
        live_for(20 * NS_PER_S);
        while (true_raw_ns() - model.samples[0].taken_ns < 1500 * NS_PER_MS)
            live_for(NS_PER_MS);
        model.refusal = REFUSES_CHANGE;
        expect_to_run_free_until_it_follows_again(3 * MINUTE_NS);
    }
}

TEST(the_end_of_a_slew_widens_chronys_samples_and_is_no_refusal)
{
    begin_known((struct setup){.has_vmclock = true}, CHRONY);
    step_by_hand(200 * NS_PER_MS);
    for (const int64_t updates = model.updates; model.updates == updates;)
        live_for(100 * NS_PER_MS);
    world.has_servers = false;
    live_for(6 * NS_PER_S);
    assert_true(model.samples[0].dispersion_ns > 100);
    pause_guest(NS_PER_S, true);
    expect_doubt_after(3 * NS_PER_S, FASTCLOCK_DOUBT_AWAITS_UPDATE);
}

/* chrony can go on calling such servers selectable, while it waits to change from one to another.
 */
TEST(servers_that_have_fallen_silent_are_not_taken_for_refused)
{
    begin_world((struct setup){0}, CHRONY, 0);
    model.refusal = WAITS_FOR_SOURCES;
    expect_doubt_after(MINUTE_NS, FASTCLOCK_DOUBT_NOT_FOLLOWED);
    world.has_servers = false;
    expect_doubt_after(MINUTE_NS, FASTCLOCK_DOUBT_UNSYNCHRONISED);
}

/* timesyncd keeps no reply that is beyond RootDistanceMaxSec=, or from an unsynchronised server.
 * ntpd tells the kernel nothing under noselect, minsane, stepout, `disable ntp`, `disable kernel`
 * or -x. */
TEST(a_server_that_timesyncd_or_ntpd_refuses_leaves_the_interval_running_free)
{
    for (enum time_daemon daemon = TIMESYNCD; daemon <= NTPD; daemon++) {
        begin_world((struct setup){0}, daemon, 0);
        model.follows_nobody = true;
        expect_doubt_after(MINUTE_NS, FASTCLOCK_DOUBT_UNSYNCHRONISED);
        model.follows_nobody = false;
        expect_state_after(2 * MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
        model.follows_nobody = true;
        expect_to_run_free_until_it_follows_again((daemon == NTPD ? 38 : 4) * MINUTE_NS);
    }
}

TEST(an_ntpd_that_follows_the_hosts_own_clock_knows_nothing_of_utc)
{
    begin_world((struct setup){.source_error_ns = NS_PER_MS}, NTPD, LIE_NS);
    model.follows_own_clock = true;
    expect_doubt_after(3 * MINUTE_NS, FASTCLOCK_DOUBT_UNSYNCHRONISED);
    assert_true(machine.time_daemon.max_error_us < 100000);
}

TEST(true_time_holds_while_another_program_slews_a_clock_that_the_time_daemon_leaves_alone)
{
    for (int trial = 0; trial < 8; trial++) {
        begin_known((struct setup){.seed = (uint64_t)trial}, trial % 2 ? CHRONY : TIMESYNCD);
        model.leaves_clock_alone = true;
        world.jitter_ns = SAMPLE_ERROR_NS / 10;
        live_for(20 * NS_PER_S);
        for (int change = 0; change < 30; change++) {
            model.foreign_ppm =
                change % 2 ? 0 : (double)random_between(&machine.random, -80000, 80000);
            apply_rate();
            expect_known_throughout(random_between(&machine.random, NS_PER_S, 9 * NS_PER_S));
        }
    }
}

static void expect_no_bound_until_it_is_stated(int64_t source_error_ns)
{
    expect_doubt_after(2 * MINUTE_NS, FASTCLOCK_DOUBT_NO_BOUND);
    assert_int_equal(world.known_reads, 0);
    sim.setup.source_error_ns = source_error_ns;
    reload_daemon();
    expect_state_after(3 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
}

TEST(a_reference_clock_gives_no_interval_until_source_error_states_its_error)
{
    begin_world((struct setup){0}, CHRONY, 0);
    model.has_reference_clock = true;
    model.lie_ns = 300 * NS_PER_US;
    world.jitter_ns = 100;
    expect_no_bound_until_it_is_stated(400 * NS_PER_US);
    live_for(5 * MINUTE_NS);
    assert_between(mean_width_over(MINUTE_NS), 800 * NS_PER_US, 1400 * NS_PER_US);
}

TEST(ntpd_rs_gives_no_interval_until_source_error_states_its_error)
{
    begin_world((struct setup){0}, NTPD_RS, 0);
    model.lie_ns = 3 * NS_PER_MS;
    world.poll_ns = 4 * NS_PER_S;
    world.jitter_ns = 100 * NS_PER_US;
    expect_no_bound_until_it_is_stated(50 * NS_PER_MS);
}

TEST(an_interval_from_earlier_runs_free_under_a_source_that_states_no_error)
{
    begin_known((struct setup){0}, CHRONY);
    model.has_reference_clock = true;
    expect_state_after(3 * MINUTE_NS, FASTCLOCK_SYNC_FREE_RUNNING);
}

TEST(a_mean_whose_poll_began_before_a_pause_is_not_taken)
{
    for (int trial = 0; trial < 16; trial++) {
        begin_world((struct setup){.source_error_ns = 100 * NS_PER_US, .has_vmclock = true}, CHRONY,
                    0);
        model.has_reference_clock = trial % 2;
        model.has_filter = !model.has_reference_clock;
        world.jitter_ns = 100;
        expect_state_after(MINUTE_NS + trial * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
        pause_guest(30 * NS_PER_MS, true);
        expect_state_after(40 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
    }
}
