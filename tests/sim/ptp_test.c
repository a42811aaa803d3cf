/* True time from ptp4l and from a cloud's clock. live_for checks every read against the truth. */
#include "common/utc_text.h"
#include "world.h"

#define MICROSECONDS(count) ((count)*NS_PER_US)

static const struct fastclock_truth *truth(void)
{
    return &machine.segment->truth;
}

static void begin_network(struct setup setup, enum time_daemon daemon, int64_t off_ns)
{
    setup.epoch_ns = 16 * NS_PER_MS;
    begin_world(setup, daemon, off_ns);
    make_ptp_network();
}

static void expect_ptp4l_after(int64_t duration_ns)
{
    expect_state_after(duration_ns, FASTCLOCK_SYNC_SYNCHRONIZED);
    assert_int_equal(truth()->source, FASTCLOCK_TIME_SOURCE_PTP4L);
}

static void start_and_settle(void)
{
    start_ptp4l();
    expect_ptp4l_after(SECONDS(40));
}

/* phc2sys writes to the kernel throughout, and SourceError= would let that be taken. */
static void begin_locked(uint64_t seed)
{
    begin_network((struct setup){.seed = seed, .source_error_ns = 1}, NO_TIME_DAEMON, 0);
    start_and_settle();
    start_time_daemon(PHC2SYS);
}

static void expect_narrow_after(int64_t duration_ns)
{
    expect_ptp4l_after(duration_ns);
    assert_between(mean_width_over(SECONDS(5)), MICROSECONDS(4), MICROSECONDS(40));
}

static void expect_no_contradiction(void)
{
    assert_int_equal(machine.segment->report.contradictions, 0);
}

TEST(with_nothing_set_true_time_is_known_within_20_s_of_the_lock_and_then_under_25_us_wide)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        /* The system clock is far out, as it is for minutes after a cold boot. */
        begin_network((struct setup){.seed = seed}, NO_TIME_DAEMON, seed % 2 ? -SECONDS(7) : 0);
        ptp.transport_specific = seed % 3 == 1;
        ptp.domain = (uint8_t)(seed * 51);
        start_ptp4l();
        while (ptp.port_state != SLAVE)
            expect_state_after(NS_PER_MS, FASTCLOCK_SYNC_UNKNOWN);
        expect_doubt_after(SECONDS(10), FASTCLOCK_DOUBT_NOT_LOCKED);
        expect_ptp4l_after(SECONDS(10));
        live_for(SECONDS(30));
        assert_between(mean_width_over(SECONDS(30)), MICROSECONDS(19), MICROSECONDS(25));
        assert_string_equal(truth()->reference.name, "000000.0000.000001");
    }
}

TEST(eight_syncs_a_second_and_a_steady_oscillator_leave_little_but_the_path)
{
    begin_network((struct setup){.max_drift = 1e-6}, NO_TIME_DAEMON, 0);
    ptp.sync_interval_ns = NS_PER_S / 8;
    start_and_settle();
    assert_between(mean_width_over(SECONDS(30)), 4200, 8000);
}

TEST(software_timestamps_are_told_from_hardware_ones_even_under_timemaster)
{
    for (int trial = 0; trial < 4; trial++) {
        begin_network((struct setup){.seed = (uint64_t)trial}, NO_TIME_DAEMON, 0);
        ptp.uses_software = true;
        ptp.has_no_phc = trial % 2;
        ptp.phc_offset_ns = 0;
        ptp.steers_nothing = trial / 2;
        ptp.socket = trial / 2 ? "/run/timemaster/ptp4lro.0.socket" : ptp.socket;
        start_and_settle();
        /* Each Sync finds the system clock 40 us further out, and that counts as jitter. */
        assert_between(mean_width_over(SECONDS(10)), MICROSECONDS(20), MICROSECONDS(120));
        ptp.claims.identity++;
        step_by_hand(NS_PER_MS);
        expect_ptp4l_after(SECONDS(20));
        expect_no_contradiction();
    }
}

/* As it does with free_running, and under the servos ntpshm and refclock_sock. */
TEST(a_port_that_stays_uncalibrated_gives_true_time_at_any_socket)
{
    for (int trial = 0; trial < 4; trial++) {
        begin_network((struct setup){0}, NO_TIME_DAEMON, 0);
        ptp.steers_nothing = true;
        ptp.uses_software = trial % 2;
        ptp.phc_offset_ns = 0;
        ptp.socket = trial / 2 ? ptp.socket : "/run/timemaster/ptp4lro.0.socket";
        start_and_settle();
        assert_int_equal(ptp.port_state, UNCALIBRATED);
    }
}

TEST(a_sync_that_fits_both_kinds_of_clock_is_taken_only_once_the_kind_is_known)
{
    for (int software = 0; software < 2; software++) {
        begin_network((struct setup){0}, NO_TIME_DAEMON, software ? 0 : TAI_OFFSET_NS);
        ptp.uses_software = software;
        ptp.phc_offset_ns = software ? -TAI_OFFSET_NS : 0;
        start_ptp4l();
        expect_doubt_after(SECONDS(20), FASTCLOCK_DOUBT_WHICH_CLOCK);
        assert_int_equal(world.known_reads, 0);
        step_by_hand(-SECONDS(9));
        expect_ptp4l_after(SECONDS(25));
        step_by_hand(SECONDS(9));
        expect_ptp4l_after(SECONDS(30));
        expect_no_contradiction();
    }
}

TEST(a_ptp4l_that_comes_back_with_the_other_kind_is_not_taken_for_the_old_one)
{
    begin_network((struct setup){0}, NO_TIME_DAEMON, 0);
    start_and_settle();
    ptp.runs = false;
    live_for(SECONDS(2));
    ptp.uses_software = true;
    start_and_settle();
}

TEST(two_virtual_clocks_that_both_fit_give_an_interval_that_covers_both)
{
    begin_network((struct setup){0}, NO_TIME_DAEMON, 0);
    ptp.has_sibling = true;
    start_and_settle();
    assert_between(mean_width_over(SECONDS(10)), MICROSECONDS(45), MICROSECONDS(60));
}

static const struct {
    struct claims claims;
    enum fastclock_doubt doubt;
} failings[] = {
    {{1, 248, 0x21, 28, 37, 1}, FASTCLOCK_DOUBT_CLOCK_CLASS},
    {{1, 52, 0x21, 28, 37, 1}, FASTCLOCK_DOUBT_CLOCK_CLASS},
    {{1, 6, 0xfe, 28, 37, 1}, FASTCLOCK_DOUBT_CLOCK_ACCURACY},
    {{1, 7, 0x31, 28, 37, 1}, FASTCLOCK_DOUBT_CLOCK_ACCURACY},
    {{1, 6, 0x21, 28 - PTP_TIMESCALE, 0, 1}, FASTCLOCK_DOUBT_TIMESCALE},
    {{1, 6, 0x21, 28 - TIME_TRACEABLE, 37, 1}, FASTCLOCK_DOUBT_NOT_TRACEABLE},
    {{1, 6, 0x21, 28 - UTC_OFFSET_VALID, 36, 1}, FASTCLOCK_DOUBT_UTC_OFFSET},
};

TEST(a_grandmaster_that_lacks_a_claim_gives_no_interval_and_the_reason_names_it)
{
    for (size_t i = 0; i < COUNT_OF(failings); i++) {
        begin_network((struct setup){.source_error_ns = MICROSECONDS(100)}, NO_TIME_DAEMON, 0);
        ptp.claims = failings[i].claims;
        start_ptp4l();
        live_for(SECONDS(5));
        start_time_daemon(PHC2SYS);
        expect_doubt_after(SECONDS(15), failings[i].doubt);
        assert_int_equal(world.known_reads, 0);
    }
    sim.setup.time_source = FASTCLOCK_TIME_SOURCE_KERNEL;
    reload_daemon();
    world.excused_until_ns = INT64_MAX;
    expect_state_after(SECONDS(20), FASTCLOCK_SYNC_SYNCHRONIZED);
}

TEST(a_grandmaster_that_falls_misleads_only_until_it_announces_that)
{
    for (size_t i = 0; i < COUNT_OF(failings); i++) {
        begin_locked(i);
        live_for(random_between(&machine.random, 0, SECONDS(8)));
        ptp.claims = failings[i].claims;
        ptp.wrong_ppm = 12;
        world.excused_until_ns = machine.now_ns + ANNOUNCE_INTERVAL_NS + SECONDS(11) / 10;
        while (truth()->reference.doubt == FASTCLOCK_DOUBT_NONE)
            live_for(NS_PER_MS);
        world.excused_until_ns = 0;
        expect_state_after(SECONDS(45), FASTCLOCK_SYNC_FREE_RUNNING);
        assert_int_equal(truth()->reference.doubt, failings[i].doubt);
    }
}

/* The first wrong Sync contradicts the interval, so it is the second that would be believed. */
TEST(a_grandmaster_that_drifts_fast_as_it_falls_leaves_nothing_to_run_free_from)
{
    begin_locked(0);
    ptp.claims.clock_class = 248;
    ptp.claims.steps_removed = ptp.heard.steps_removed = 8;
    ptp.next_announce_ns = true_raw_ns() + SECONDS(14);
    ptp.wrong_ppm = 100;
    world.excused_until_ns = machine.now_ns + SECONDS(16);
    expect_doubt_after(SECONDS(30), FASTCLOCK_DOUBT_CLOCK_CLASS);
}

TEST(true_time_runs_free_when_the_grandmaster_ptp4l_or_the_device_is_lost_and_the_card_drifts)
{
    for (int loss = 0; loss < 5; loss++) {
        begin_locked((uint64_t)loss);
        ptp.is_cut_off = loss == 0;
        ptp.runs = loss != 1 && loss != 2;
        ptp.socket = loss == 2 ? NULL : ptp.socket;
        ptp.is_silent = loss == 3;
        ptp.is_unreadable = loss == 4;
        ptp.phc_ppm += 2;
        expect_state_after(SECONDS(15), FASTCLOCK_SYNC_FREE_RUNNING);
        expect_state_after(SECONDS(70), FASTCLOCK_SYNC_FREE_RUNNING);
        assert_int_equal(truth()->source, FASTCLOCK_TIME_SOURCE_PTP4L);
        ptp.is_cut_off = ptp.is_silent = ptp.is_unreadable = false;
        ptp.socket = "/run/ptp4lro";
        start_ptp4l();
        expect_narrow_after(SECONDS(30));
        expect_no_contradiction();
    }
}

TEST(true_time_holds_through_a_new_grandmaster_a_restart_and_a_step_of_the_system_clock)
{
    begin_locked(0);
    ptp.claims.identity = 2;
    ptp.claims.clock_accuracy = 0x23;
    ptp.wrong_by_ns = 900;
    forget_intervals();
    live_for(SECONDS(20));
    assert_int_equal(world.known_reads, world.reads);
    assert_string_equal(truth()->reference.name, "000000.0000.000002");
    kill_daemon();
    start_daemon();
    expect_known_throughout(SECONDS(10));
    step_by_hand(-TAI_OFFSET_NS);
    expect_known_throughout(SECONDS(10));
    expect_narrow_after(0);
    expect_no_contradiction();
}

/* Class 7 still passes every test, so only the change itself shows that the Syncs are suspect. */
TEST(a_grandmaster_that_enters_holdover_has_its_last_syncs_taken_back)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        begin_locked(seed);
        live_for(random_between(&machine.random, 0, SECONDS(8)));
        ptp.claims.clock_class = 7;
        ptp.claims.clock_accuracy = 0x29;
        ptp.wrong_ppm = 12;
        ptp.next_announce_ns = true_raw_ns() + SECONDS(4); /* one is lost */
        world.excused_until_ns = machine.now_ns + SECONDS(51) / 10;
        while (truth()->reference.clock_class != 7)
            live_for(NS_PER_MS);
        world.excused_until_ns = 0;
        expect_ptp4l_after(SECONDS(20));
        expect_no_contradiction();
    }
}

/* Such a ptp4l notes each Sync's ingress, but keeps the offset that it last worked out. */
// NOLINTNEXTLINE(readability-non-const-parameter): the hook's type
static void keep_an_old_offset(uint8_t *reply, size_t *bytes)
{
    if (reply[52] == 0xc0 && *bytes > 0)
        put_big_endian(reply + PTP_REQUEST_BYTES, 8, 0);
}

TEST(an_uncalibrated_ports_sync_is_not_taken_with_the_offset_of_an_earlier_one)
{
    begin_network((struct setup){0}, NO_TIME_DAEMON, NS_PER_MS);
    ptp.uses_software = ptp.steers_nothing = ptp.has_no_phc = true;
    ptp.socket = "/run/timemaster/ptp4lro.0.socket";
    ptp.before_reply = keep_an_old_offset;
    start_ptp4l();
    live_for(SECONDS(30));
    assert_int_equal(world.known_reads, 0);
    ptp.before_reply = NULL;
    expect_ptp4l_after(SECONDS(30));
}

TEST(true_time_holds_on_a_path_that_is_all_one_way)
{
    for (int direction = -1; direction <= 1; direction += 2) {
        begin_network((struct setup){.max_drift = 1e-7}, NO_TIME_DAEMON, 0);

        ptp.delay_ns = MICROSECONDS(50);
        ptp.asymmetry_ns = direction * (ptp.delay_ns - 100);
        ptp.claims.clock_accuracy = 0x25;
        ptp.wrong_by_ns = -direction * 9900;
        start_and_settle();
        assert_between(mean_width_over(SECONDS(20)), MICROSECONDS(119), MICROSECONDS(130));
    }
}

TEST(true_time_holds_through_steps_of_the_hardware_clock_and_syncs_that_queue)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        begin_locked(seed);
        world.stalls_one_call_in = seed % 2 ? 40 : 0;
        for (int event = 0; event < 4; event++) {
            const double size_ns = exp2((double)random_between(&machine.random, 12, 27));
            run_ptp();
            if (event % 2)
                ptp.queue_ns = size_ns / 64;
            else
                ptp.phc_offset_ns += seed % 4 < 2 ? size_ns : -size_ns;
            live_for(random_between(&machine.random, 0, SECONDS(5)));
            ptp.queue_ns = 0;
            live_for(SECONDS(20) + random_between(&machine.random, 0, SECONDS(1)));
        }
        expect_no_contradiction();
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the hook's type
static void step_after_the_sync(uint8_t *reply, size_t *bytes)
{
    ptp.phc_offset_ns += reply[53] == 1 && *bytes > 0 ? 500000 : 0;
    ptp.before_reply = reply[53] == 1 ? NULL : ptp.before_reply;
}

TEST(true_time_holds_through_a_step_between_a_sync_and_the_reading_that_dates_it)
{
    begin_locked(0);
    ptp.before_reply = step_after_the_sync;
    live_for(SECONDS(10));
    expect_no_contradiction();
}

TEST(true_time_holds_through_a_leap_second_that_is_told_early_or_late)
{
    for (int trial = 0; trial < 8; trial++) {
        begin_network((struct setup){.realtime_ns = 20000 * NS_PER_DAY - SECONDS(60),
                                     .seed = (uint64_t)trial},
                      NO_TIME_DAEMON, 0);
        announce_leap_second(trial % 2 ? 1 : -1);
        ptp.tells_leap_late_ns = SECONDS(trial / 2 * 8 - 12);
        start_and_settle();
        expect_doubt_after(world.leap_ns - utc_now_ns() - NS_PER_S / 2, FASTCLOCK_DOUBT_LEAP);
        if (trial == 7) {
            /* One that starts just then has not seen the flag before midnight. */
            kill_daemon();
            live_for(SECONDS(1));
            start_daemon();
        }
        expect_ptp4l_after(SECONDS(20));
        expect_no_contradiction();
    }
}

TEST(a_path_that_nobody_measures_needs_source_error)
{
    begin_network((struct setup){0}, NO_TIME_DAEMON, 0);
    ptp.delay_ns = 0;
    start_ptp4l();
    expect_doubt_after(SECONDS(30), FASTCLOCK_DOUBT_NO_BOUND);
    sim.setup.source_error_ns = MICROSECONDS(50);
    reload_daemon();
    live_for(SECONDS(20));
    assert_between(mean_width_over(SECONDS(5)), MICROSECONDS(100), MICROSECONDS(200));
}

TEST(the_settings_name_one_socket_and_one_domain)
{
    begin_network((struct setup){.ptp = {.has_ptp_domain = true, .ptp_socket = "/run/ptp4lro"}},
                  NO_TIME_DAEMON, 0);
    ptp.domain = 24;
    start_ptp4l();
    live_for(SECONDS(20));
    assert_int_equal(world.known_reads, 0);
    assert_between(ptp.requests, 2, 24);
    sim.setup.ptp = (struct source_settings){0, true, 24, "/run/other", ""};
    reload_daemon();
    expect_state_after(SECONDS(10), FASTCLOCK_SYNC_UNKNOWN);
    ptp.socket = "/run/other";
    expect_ptp4l_after(SECONDS(25));
}

static size_t spoilt_byte;

static void spoil(uint8_t *reply, size_t *bytes)
{
    if (reply[52] != 0xc0 && reply[53] != 1)
        return;
    if (spoilt_byte == 2)
        *bytes -= 1;
    else
        reply[spoilt_byte] ^= spoilt_byte < 54 ? 1 : 0x40;
}

TEST(a_short_or_malformed_reply_or_one_to_another_question_gives_nothing)
{
    const size_t bytes[] = {0, 1, 2, 30, 46, 49, 53, 54, 62};

    for (size_t i = 0; i < COUNT_OF(bytes); i++) {
        begin_network((struct setup){0}, NO_TIME_DAEMON, 0);
        spoilt_byte = bytes[i];
        ptp.before_reply = spoil;
        start_ptp4l();
        expect_doubt_after(SECONDS(20), FASTCLOCK_DOUBT_PTP4L_SILENT);
        assert_int_equal(world.known_reads, 0);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the hook's type
static void fall_after_giving_the_sync(uint8_t *reply, size_t *bytes)
{
    if (reply[52] != 0xc0 || *bytes == 0)
        return;
    ptp.claims.clock_class = ptp.heard.clock_class = 248;
    ptp.before_reply = NULL;
}

TEST(the_claims_of_a_round_are_no_older_than_its_sync)
{
    begin_locked(0);
    ptp.before_reply = fall_after_giving_the_sync;
    while (ptp.before_reply)
        live_for(NS_PER_MS);
    live_for(100 * NS_PER_MS);
    assert_int_equal(truth()->reference.doubt, FASTCLOCK_DOUBT_CLOCK_CLASS);
}

TEST(sixteen_syncs_a_second_give_true_time_though_each_reply_takes_25_ms)
{
    begin_network((struct setup){0}, NO_TIME_DAEMON, 0);
    ptp.sync_interval_ns = NS_PER_S / 16;
    ptp.reply_ns = 25 * NS_PER_MS;
    start_and_settle();
    expect_known_throughout(SECONDS(20));
}

TEST(true_time_stays_synchronized_while_ptp4l_is_silent_for_a_second)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        begin_locked(seed);
        live_for(random_between(&machine.random, 0, SECONDS(1)));
        ptp.is_silent = true;
        expect_known_throughout(SECONDS(1));
        ptp.is_silent = false;
        expect_known_throughout(SECONDS(20));
    }
}

TEST(a_ptp4l_that_stays_silent_is_named_and_is_asked_ever_less_often)
{
    begin_network((struct setup){.ptp = {.has_ptp_domain = true}}, NO_TIME_DAEMON, 0);
    ptp.is_silent = true;
    start_ptp4l();
    expect_doubt_after(30 * MINUTE_NS, FASTCLOCK_DOUBT_PTP4L_SILENT);
    ptp.requests = 0;
    live_for(20 * MINUTE_NS);
    assert_between(ptp.requests, 6, 10);
    ptp.is_silent = false;
    reload_daemon();
    expect_ptp4l_after(SECONDS(20));
}

TEST(true_time_holds_while_each_sync_is_held_up_longer_than_the_last)
{
    for (int us = 10; us <= 100; us *= 10) {
        begin_locked((uint64_t)us);
        ptp.queue_growth = us * 1e-6;
        expect_known_throughout(SECONDS(60));
        expect_no_contradiction();
    }
}

/* The servo's answers to the last two Syncs can then cancel out, in the readings of its clock. */
TEST(true_time_holds_when_a_growing_queue_ends_just_after_a_reload)
{
    for (int trial = 0; trial < 60; trial++) {
        begin_locked((uint64_t)trial);
        ptp.queue_growth = (40 + trial) * 1e-6;
        live_for(SECONDS(1) + random_between(&machine.random, 0, SECONDS(1)));
        sim.setup.source_error_ns++;
        reload_daemon();
        live_for(SECONDS(1));
        ptp.queue_ns = ptp.queue_growth = 0;
        live_for(SECONDS(5));
    }
}

TEST(true_time_holds_through_a_sudden_queue_as_the_class_goes_from_6_to_7)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        begin_locked(seed);
        live_for(random_between(&machine.random, 0, SECONDS(2)));
        ptp.queue_ns = MICROSECONDS(500);
        ptp.claims.clock_class = 7;
        expect_known_throughout(SECONDS(40));
        expect_no_contradiction();
    }
}

TEST(a_fall_is_taken_back_across_a_silence_either_restart_or_a_step)
{
    for (int trial = 0; trial < 4; trial++) {
        begin_network((struct setup){.source_error_ns = 1, .max_drift = 30e-6}, NO_TIME_DAEMON, 0);
        ptp.claims.steps_removed = 8;
        start_ptp4l();
        expect_ptp4l_after(SECONDS(60));
        ptp.claims.clock_class = 248;
        ptp.next_announce_ns = true_raw_ns() + SECONDS(14);
        ptp.wrong_ppm = 20;
        world.excused_until_ns = INT64_MAX;
        live_for(SECONDS(13));
        ptp.is_silent = trial == 0;
        ptp.runs = trial != 1;
        if (trial == 2)
            kill_daemon();
        if (trial == 3)
            step_by_hand(SECONDS(1));
        live_for(SECONDS(2));
        ptp.is_silent = false;
        if (trial == 1)
            start_ptp4l();
        if (trial == 2)
            start_daemon();
        world.excused_until_ns = machine.now_ns + SECONDS(11) / 10;
        expect_state_after(SECONDS(30), FASTCLOCK_SYNC_FREE_RUNNING);
    }
}

TEST(a_leap_flag_counts_from_a_grandmaster_that_has_fallen)
{
    begin_network((struct setup){.realtime_ns = 20000 * NS_PER_DAY - SECONDS(90)}, NO_TIME_DAEMON,
                  0);
    start_and_settle();
    ptp.claims.clock_class = 52;
    live_for(SECONDS(10));
    announce_leap_second(1);
    expect_state_after(SECONDS(60), FASTCLOCK_SYNC_UNKNOWN);
    assert_int_equal(machine.segment->report.leap_seconds, 1);
}

TEST(boundary_clocks_and_both_kinds_of_peer_delay_need_source_error)
{
    for (int trial = 0; trial < 3; trial++) {
        begin_network((struct setup){0}, NO_TIME_DAEMON, 0);
        ptp.claims.steps_removed = trial == 0 ? 4 : 1;
        ptp.delay_mechanism = (uint8_t)(END_TO_END + trial);
        ptp.delay_ns = MICROSECONDS(30);
        ptp.wrong_by_ns = MICROSECONDS(60);
        start_ptp4l();
        expect_doubt_after(SECONDS(40), FASTCLOCK_DOUBT_NO_BOUND);
        assert_int_equal(world.known_reads, 0);
        sim.setup.source_error_ns = MICROSECONDS(60);
        reload_daemon();
        live_for(SECONDS(40));
        assert_between(mean_width_over(SECONDS(5)), MICROSECONDS(180), MICROSECONDS(220));
    }
}

TEST(beside_chrony_the_narrower_source_is_named_and_the_other_takes_over)
{
    begin_network((struct setup){0}, CHRONY, 0);
    expect_state_after(SECONDS(40), FASTCLOCK_SYNC_SYNCHRONIZED);
    assert_int_equal(truth()->source, FASTCLOCK_TIME_SOURCE_CHRONY);
    start_ptp4l();
    expect_narrow_after(SECONDS(40));

    const uint64_t changes = machine.segment->report.utc_source_changes;
    live_for(SECONDS(40));
    assert_int_equal(machine.segment->report.utc_source_changes, changes);
    ptp.claims.clock_class = 248;
    expect_known_throughout(SECONDS(240));
    assert_int_equal(truth()->source, FASTCLOCK_TIME_SOURCE_CHRONY);
    assert_int_equal(truth()->reference.doubt, FASTCLOCK_DOUBT_CLOCK_CLASS);
}

TEST(true_time_stays_unknown_while_ptp4l_and_chrony_disagree)
{
    begin_network((struct setup){0}, CHRONY, 0);
    start_and_settle();
    model.lie_ns = 20 * NS_PER_MS;
    expect_doubt_after(SECONDS(20), FASTCLOCK_DOUBT_CONTRADICTED);
    forget_intervals();
    live_for(SECONDS(90));
    assert_int_equal(world.known_reads, 0);
    model.lie_ns = 0;
    expect_ptp4l_after(SECONDS(60));
}

static void begin_dispute(void)
{
    begin_network((struct setup){0}, CHRONY, 0);
    start_and_settle();
    ptp.wrong_by_ns = 5e8;
    expect_doubt_after(SECONDS(60), FASTCLOCK_DOUBT_CONTRADICTED);
    forget_intervals();
}

TEST(a_dispute_outlasts_a_lost_reply_of_either_side_and_a_restart)
{
    begin_dispute();
    for (int round = 0; round < 9; round++) {
        model.manner = round % 3 == 0 ? IS_SILENT : ANSWERS;
        ptp.is_silent = round % 3 == 1;
        if (round % 3 == 2) {
            kill_daemon();
            start_daemon();
        }
        live_for(SECONDS(2));
        model.manner = ANSWERS;
        ptp.is_silent = false;
        live_for(SECONDS(20));
    }
    assert_int_equal(world.known_reads, 0);
}

TEST(a_dispute_ends_five_minutes_after_one_side_has_gone)
{
    begin_dispute();
    ptp.runs = false;
    live_for(SECONDS(295));
    assert_int_equal(world.known_reads, 0);
    expect_state_after(SECONDS(10), FASTCLOCK_SYNC_SYNCHRONIZED);
}

TEST(a_leap_second_that_only_the_grandmaster_announces_is_kept)
{
    begin_network((struct setup){.realtime_ns = 20000 * NS_PER_DAY - SECONDS(90)}, CHRONY, 0);
    start_and_settle();
    ptp.heard.flags = ptp.claims.flags |= LEAP_61;
    live_for(SECONDS(5));
    assert_int_equal(sim.main_loop.utc.memory.estimator.leap_utc_ns, 20000 * NS_PER_DAY);
}

static void begin_cloud(struct setup setup, const char *name, int64_t stated_error_ns)
{
    begin_network(setup, NO_TIME_DAEMON, SECONDS(3));
    ptp = (struct ptp_model){.cloud = name, .stated_error_ns = stated_error_ns};
}

TEST(enas_clock_is_found_with_its_error_and_read_sparingly)
{
    begin_cloud((struct setup){0}, "ena-ptp-05", MICROSECONDS(25));
    ptp.cloud_offset_ns = MICROSECONDS(24);
    live_for(SECONDS(60));
    assert_between(mean_width_over(SECONDS(10)), MICROSECONDS(60), MICROSECONDS(72));
    assert_int_equal(truth()->source, FASTCLOCK_TIME_SOURCE_PHC);
    assert_between(ptp.cloud_reads, 60, 71);

    ptp.cloud_fails = true;
    ptp.cloud_reads = 0;
    expect_state_after(SECONDS(40), FASTCLOCK_SYNC_FREE_RUNNING);
    assert_between(ptp.cloud_reads, 1, 10);
    ptp.cloud_fails = false;
    ptp.stated_error_ns = -1;
    ptp.cloud_offset_ns = NS_PER_MS;
    expect_state_after(SECONDS(10), FASTCLOCK_SYNC_FREE_RUNNING);
    ptp.stated_error_ns = 2 * NS_PER_MS;
    expect_state_after(SECONDS(6), FASTCLOCK_SYNC_SYNCHRONIZED);
    expect_no_contradiction();
}

TEST(enas_clock_under_the_kernels_own_driver_needs_source_error)
{
    begin_cloud((struct setup){0}, "ena-ptp-05", STATES_NO_ERROR);
    expect_doubt_after(SECONDS(10), FASTCLOCK_DOUBT_NO_BOUND);
    sim.setup.source_error_ns = MICROSECONDS(50);
    reload_daemon();
    expect_state_after(SECONDS(5), FASTCLOCK_SYNC_SYNCHRONIZED);
}

TEST(hyper_vs_clock_may_have_drifted_for_ten_minutes)
{
    begin_cloud((struct setup){.ptp.phc_device = "/dev/ptp7", .source_error_ns = 1}, "hyperv", 0);
    for (int64_t second = 0; second < 1800; second++) {
        ptp.cloud_offset_ns = second % 600 * MICROSECONDS(20);
        live_for(SECONDS(1));
    }
    assert_int_equal(world.last_state, FASTCLOCK_SYNC_SYNCHRONIZED);
    expect_no_contradiction();
}

TEST(a_slow_read_of_a_cloud_clock_counts_in_its_error)
{
    begin_cloud((struct setup){.max_drift = 1e-7}, "ena-ptp-05", MICROSECONDS(1));
    ptp.cloud_latency_ns = MICROSECONDS(200);
    live_for(SECONDS(60));
    assert_between(mean_width_over(SECONDS(10)), MICROSECONDS(200), MICROSECONDS(220));
}

TEST(a_cloud_clock_that_cannot_be_read_leaves_the_kernel_as_the_source)
{
    begin_cloud((struct setup){0}, "ena-ptp-05", MICROSECONDS(25));
    ptp.cloud_fails = true;
    live_for(SECONDS(10));
    assert_int_equal(truth()->source, FASTCLOCK_TIME_SOURCE_KERNEL);
}

TEST(a_hypervisors_clock_needs_both_settings_and_any_other_is_refused_by_name)
{
    const char *const names[] = {"KVM virtual PTP", "hyperv", "mlx5_ptp"};
    char text[REFERENCE_TEXT_BYTES];

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        begin_cloud((struct setup){.ptp.phc_device = "/dev/ptp7"}, names[i], 0);
        expect_doubt_after(SECONDS(10),
                           i < 2 ? FASTCLOCK_DOUBT_NO_BOUND : FASTCLOCK_DOUBT_DEVICE_REFUSED);
        sim.setup.source_error_ns = NS_PER_MS;
        reload_daemon();
        expect_state_after(SECONDS(5),
                           i < 2 ? FASTCLOCK_SYNC_SYNCHRONIZED : FASTCLOCK_SYNC_UNKNOWN);
    }
    assert_int_equal(ptp.cloud_reads, 0);
    assert_non_null(strstr(reference_text(&truth()->reference, text), "'mlx5_ptp' gives no time"));
}

TEST(each_code_of_accuracy_stands_for_its_time)
{
    const int64_t codes[][2] = {{0x16, 0},       {0x17, 1},        {0x1e, 3},
                                {0x20, 25},      {0x21, 100},      {0x24, 2500},
                                {0x29, 1000000}, {0x2f, NS_PER_S}, {0x30, SECONDS(10)},
                                {0x31, 0},       {0xfe, 0}};

    for (size_t i = 0; i < COUNT_OF(codes); i++)
        assert_int_equal(clock_accuracy_ns((uint8_t)codes[i][0]), codes[i][1]);
}
