/* True time in a guest that is paused. live_for checks every read against the truth, but for the
 * second after a pause. */
#include "world.h"

static const int64_t pauses_ms[] = {50, 60, 200, 950, 1000, 1500};

static uint64_t pauses_seen(void)
{
    return machine.segment->report.pauses;
}

static void set_rtc_as_the_kernel_does(void)
{
    machine.rtc_offset_ns = true_ns(FASTCLOCK_REALTIME) - machine.now_ns -
                            random_between(&machine.random, 0, 20 * NS_PER_MS);
}

/* It writes the second at that second's middle, and the RTC keeps its phase. */
static void set_only_the_rtcs_seconds(void)
{
    const int64_t until_middle_ns =
        NS_PER_S - (true_ns(FASTCLOCK_REALTIME) + NS_PER_S / 2) % NS_PER_S;

    machine.rtc_offset_ns +=
        ((true_ns(FASTCLOCK_REALTIME) + until_middle_ns) / NS_PER_S -
         (machine.now_ns + until_middle_ns + machine.rtc_offset_ns) / NS_PER_S) *
        NS_PER_S;
}

static void expect_each_pause_to_be_seen(struct setup setup, bool kernel_sets_rtc)
{
    for (setup.seed = 0; setup.seed < 4; setup.seed++) {
        begin_known(setup, CHRONY);
        sim.watch_lateness_ns = 2 * NS_PER_MS;
        sim.kernel_sets_rtc = kernel_sets_rtc;
        live_for(5 * NS_PER_S);
        for (size_t i = 0; i < COUNT_OF(pauses_ms); i++) {
            live_for(random_between(&machine.random, 0, NS_PER_S));
            pause_guest(pauses_ms[i] * NS_PER_MS, false);
            live_for(NS_PER_S + 20 * NS_PER_MS);
            assert_int_equal(pauses_seen(), i + 1);
            expect_state_after(2 * MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
        }
    }
}

TEST(the_rtc_shows_each_pause_from_50_ms_within_a_second)
{
    expect_each_pause_to_be_seen((struct setup){.has_rtc = true}, false);
    expect_each_pause_to_be_seen((struct setup){.has_rtc = true}, true);
}

TEST(kvms_clock_shows_each_pause_from_50_ms_within_a_second)
{
    expect_each_pause_to_be_seen((struct setup){.has_kvm_clock = true}, false);
}

TEST(an_hour_of_late_readings_and_of_the_kernels_writes_to_the_rtc_raises_no_alarm)
{
    begin_known((struct setup){.has_rtc = true}, CHRONY);
    sim.kernel_sets_rtc = true;
    sim.watch_lateness_ns = 8 * NS_PER_MS;
    live_for(5 * NS_PER_S);
    for (int write = 0; write < 6; write++) {
        set_rtc_as_the_kernel_does();
        expect_known_throughout(11 * MINUTE_NS);
    }
    assert_int_equal(pauses_seen(), 0);
}

TEST(a_kernel_that_sets_only_the_rtcs_whole_seconds_raises_no_alarm)
{
    for (int64_t trial = 0; trial < 40; trial++) {
        begin_world((struct setup){.has_rtc = true, .seed = (uint64_t)trial}, CHRONY, 0);
        machine.rtc_offset_ns =
            true_ns(FASTCLOCK_REALTIME) - machine.now_ns + ((trial - 20) * 125 + 10) * NS_PER_MS;
        live_for(MINUTE_NS + random_between(&machine.random, 0, NS_PER_S));
        sim.kernel_sets_rtc = true;

        const uint64_t before = pauses_seen();
        set_only_the_rtcs_seconds();
        expect_known_throughout(10 * NS_PER_S);
        assert_int_equal(pauses_seen(), before);
        pause_guest(trial % 2 ? NS_PER_S : 50 * NS_PER_MS, false);
        world.excused_until_ns += 2 * NS_PER_S; /* it can pass for a setting at first */
        live_for(4 * NS_PER_S);
        assert_int_equal(pauses_seen(), before + 1);
    }
}

/* The RTC has fallen half a second behind, so the kernel's write comes just as its second turns. */
TEST(a_setting_that_is_first_seen_at_the_turn_of_the_second_raises_no_alarm)
{
    const int64_t lead_ns = 1000 * NS_PER_S, turn_ns = 50 * NS_PER_S;

    for (int64_t late_ms = -3; late_ms <= 3; late_ms++) {
        for (int64_t jump_s = 1; jump_s <= 2; jump_s++) {
            struct witness_reading reading = {.before_ns = turn_ns - 25 * NS_PER_MS,
                                              .after_ns = turn_ns - 25 * NS_PER_MS,
                                              .step_ns = NS_PER_S,
                                              .follows_realtime = true,
                                              .realtime_lead_ns = lead_ns + NS_PER_S / 2};
            struct pause_watch watch = {reading, lead_ns - 5 * NS_PER_MS, lead_ns + 5 * NS_PER_MS};

            reading.before_ns = reading.after_ns = turn_ns + late_ms * NS_PER_MS;
            reading.ns = lead_ns + turn_ns + jump_s * NS_PER_S;
            pause_watch_take(&watch, &reading);
            /* No setting puts it two seconds on. */
            assert_int_equal(watch.pauses, jump_s - 1);
        }
    }
}

TEST(a_guest_with_no_witness_knows_nothing_unless_it_is_vouched_for)
{
    begin_world((struct setup){.has_no_witness = true}, CHRONY, 0);
    expect_doubt_after(2 * MINUTE_NS, FASTCLOCK_DOUBT_NO_WITNESS);
    assert_int_equal(world.known_reads, 0);
    sim.setup.has_no_witness = false;
    reload_daemon();
    expect_state_after(5 * NS_PER_S, FASTCLOCK_SYNC_SYNCHRONIZED);
}

TEST(ptp_is_a_witness_only_while_its_syncs_come)
{
    begin_world((struct setup){.has_no_witness = true}, NO_TIME_DAEMON, 0);
    make_ptp_network();
    start_ptp4l();
    expect_state_after(MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
    expect_known_throughout(MINUTE_NS);
    pause_guest(50 * NS_PER_MS, false);
    /* A Sync beside the pause cannot be dated, so it is the lack of a sample that shows. */
    world.excused_until_ns = machine.now_ns + 2300 * NS_PER_MS;
    expect_state_after(MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
    ptp.is_cut_off = true;
    expect_state_after(3 * NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
}

TEST(a_counter_that_is_unfit_still_shows_a_pause_by_running_on)
{
    begin_known((struct setup){.has_rtc = true}, CHRONY);
    sim.setup.policy = POLICY_OFF;
    set_counter_fit(false);
    reload_daemon();
    live_for(10 * NS_PER_S);
    world.utc_ns += 50 * NS_PER_MS;
    migrate(50 * NS_PER_MS, machine.counter_hz);
    world.excused_until_ns = machine.now_ns + NS_PER_S;
    live_for(NS_PER_S);
    assert_int_equal(pauses_seen(), 1);
    assert_between(sim.last_pause.length_ns, 49 * NS_PER_MS, 51 * NS_PER_MS);
}

TEST(an_rtc_that_the_kernel_sets_to_realtime_is_no_pause)
{
    begin_known((struct setup){.has_rtc = true}, CHRONY);
    sim.kernel_sets_rtc = true;
    machine.rtc_offset_ns += 30 * NS_PER_S;
    live_for(MINUTE_NS);
    machine.rtc_offset_ns = true_ns(FASTCLOCK_REALTIME) - machine.now_ns;
    expect_known_throughout(10 * NS_PER_S);
}

TEST(an_rtc_that_jumps_together_with_realtime_is_a_pause)
{
    begin_known((struct setup){.has_rtc = true}, CHRONY);
    sim.kernel_sets_rtc = true;
    world.has_servers = false;
    pause_guest(5 * NS_PER_S, false);
    step_by_hand(5 * NS_PER_S);
    expect_state_after(4 * NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
}

TEST(an_rtc_that_catches_up_with_realtime_is_a_pause_if_the_kernel_does_not_set_it)
{
    begin_known((struct setup){.has_rtc = true}, CHRONY);
    machine.rtc_offset_ns = true_ns(FASTCLOCK_REALTIME) - machine.now_ns - 5 * NS_PER_S;
    expect_state_after(MINUTE_NS, FASTCLOCK_SYNC_SYNCHRONIZED);
    world.has_servers = false;
    pause_guest(5 * NS_PER_S, false);
    expect_state_after(4 * NS_PER_S, FASTCLOCK_SYNC_UNKNOWN);
}
