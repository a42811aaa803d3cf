/* What is made of each answer that chrony or timesyncd can give. */
#include "daemon/utc/sources/chrony.h"
#include "daemon/utc/sources/timesyncd.h"
#include "world.h"

#define SOURCE_ERROR_BYTE (28 + 44)

static struct source_report report;

static void begin(enum time_daemon daemon)
{
    boot_and_settle((struct setup){.epoch_ns = 100 * NS_PER_MS});
    world_start((struct world){.poll_ns = 16 * NS_PER_S, .sample_error_ns = 2 * NS_PER_MS}, daemon,
                0);
    live_for(60 * NS_PER_S);
}

static enum answer ask_a_round(void)
{
    return chrony_report(&sim.sources.chrony, &report);
}

static size_t spoilt_byte;

static void spoil_a_byte(uint8_t *reply)
{
    reply[spoilt_byte] ^= 64;
}

TEST(a_reply_of_another_version_type_command_kind_status_or_sequence_fails_the_round)
{
    const size_t header_bytes[] = {0, 1, 5, 7, 9, 19};

    begin(CHRONY);
    assert_int_equal(ask_a_round(), ANSWERED);
    assert_int_equal(report.count, CHRONY_SERVERS);
    model.before_reply = spoil_a_byte;
    for (size_t i = 0; i < COUNT_OF(header_bytes); i++) {
        spoilt_byte = header_bytes[i];
        assert_int_equal(ask_a_round(), FAILED);
    }
}

static void claim_no_error(uint8_t *reply)
{
    if (reply[5] == SOURCE_REQUEST)
        memset(reply + SOURCE_ERROR_BYTE, 0, 4);
}

TEST(a_sample_that_claims_to_have_no_error_fails_the_round)
{
    begin(CHRONY);
    model.before_reply = claim_no_error;
    assert_int_equal(ask_a_round(), FAILED);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the hook's type
static void step_once(uint8_t *reply)
{
    (void)reply;
    model.before_reply = NULL;
    step_by_hand(NS_PER_S);
}

TEST(a_round_with_a_step_in_it_gives_no_measurement)
{
    begin(CHRONY);
    model.before_reply = step_once;
    assert_int_equal(ask_a_round(), ANSWERED);
    assert_int_equal(report.count, 0);
}

TEST(an_exchange_that_timesyncd_took_for_a_spike_gives_no_measurement)
{
    begin(TIMESYNCD);
    for (int is_spike = 0; is_spike <= 1; is_spike++) {
        model.exchange.is_spike = is_spike;
        assert_int_equal(timesyncd_report(&(struct timesyncd_source){0}, &report), ANSWERED);
        assert_int_equal(report.count, !is_spike);
    }
}

TEST(half_of_a_servers_root_delay_its_dispersion_and_its_precision_are_in_timesyncds_error)
{
    int64_t error_ns[4];

    begin(TIMESYNCD);
    for (size_t i = 0; i < COUNT_OF(error_ns); i++) {
        model.exchange.root_delay_us += i == 1 ? 80000 : 0;
        model.exchange.root_dispersion_us += i == 2 ? 7000 : 0;
        model.exchange.precision = i == 3 ? -3 : -40;
        timesyncd_report(&(struct timesyncd_source){0}, &report);
        assert_int_equal(report.count, 1);
        error_ns[i] = report.measurements[0].error_ns;
    }
    assert_between(error_ns[1] - error_ns[0], 39999 * NS_PER_US, 40001 * NS_PER_US);
    assert_between(error_ns[2] - error_ns[1], 6999 * NS_PER_US, 7001 * NS_PER_US);
    assert_between(error_ns[3] - error_ns[2], 124999 * NS_PER_US, 125001 * NS_PER_US);
}

/* The kernel finishes the second's share of the old offset, though timesyncd has replaced that. */
TEST(what_was_left_to_slew_before_an_exchange_is_added_to_its_error)
{
    for (int64_t left_ns = 0; left_ns <= 30 * NS_PER_MS; left_ns += 30 * NS_PER_MS) {
        struct timesyncd_source source = {0};

        begin(TIMESYNCD);
        machine.time_daemon.offset_ns = left_ns;
        timesyncd_report(&source, &report);
        model.next_poll_ns = 0;
        run_time_daemon();
        timesyncd_report(&source, &report);
        assert_int_equal(report.count, 1);
        assert_between(report.measurements[0].error_ns, left_ns + NS_PER_MS,
                       left_ns * 4 / 3 + 3 * NS_PER_MS);
    }
}

/* The time daemon's figures are then for a realtime that the segment does not know of. */
TEST(a_report_from_after_a_step_that_the_daemon_has_yet_to_see_is_not_taken)
{
    begin(CHRONY);
    step_by_hand(NS_PER_S);
    ask_a_round();
    assert_int_equal(report.count, CHRONY_SERVERS);
    report.measurements[0].utc_ns += NS_PER_S;

    struct main_loop *loop = &sim.main_loop;
    utc_track(&loop->utc, &loop->calibrator,
              &(struct utc_inputs){.settings = loop->parameters.utc,
                                   .watch = &loop->watch,
                                   .reports = &(struct source_reports){1, {report}}},
              &(struct utc_events){0});
    assert_int_equal(loop->utc.state, FASTCLOCK_SYNC_SYNCHRONIZED);
}
