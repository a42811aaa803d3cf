/* The daemon's ring of errors, and the rows that the recorder makes of it. overlap_test.c has them
 * under mixed faults. */
#include "ctl/audit/timeline.h"
#include "ctl/utc_log/rows.h"
#include "world.h"

static struct timeline timeline;
static struct row_gatherer gatherer;
static int64_t rows, withdrawals, worst_read_ns;
static bool is_disk_full;

static bool keep_row(void *unused, const struct log_row *row)
{
    const enum row_state state = row->is_withdrawal                           ? ROW_WITHDRAWN
                                 : row->worst.state == FASTCLOCK_SYNC_UNKNOWN ? ROW_UNKNOWN
                                                                              : ROW_KNOWN;

    (void)unused;
    if (is_disk_full)
        return false;
    assert_between(row->seconds, 1, row->is_withdrawal ? DAY_S : 14);
    *(row->is_withdrawal ? &withdrawals : &rows) += 1;
    timeline_add(&timeline, (row->start_s + row->seconds - 1) / DAY_S,
                 &(struct audit_row){row->start_s, row->seconds, state, row->worst.error_ns, 0,
                                     (uint16_t)row->worst.doubt});
    return true;
}

static void note_read(const struct fastclock_interval *interval, int64_t realtime_ns)
{
    worst_read_ns = later_of(worst_read_ns, later_of(interval->latest_ns - realtime_ns,
                                                     realtime_ns - interval->earliest_ns));
}

static void record_for(int64_t seconds)
{
    for (; seconds > 0; seconds--) {
        live_for(NS_PER_S);
        gather_rows(&gatherer, &machine.segment->errors, keep_row, NULL);
    }
}

static int64_t wall_s(void)
{
    return true_ns(FASTCLOCK_REALTIME) / NS_PER_S;
}

static void forget_rows(void)
{
    memset(&timeline, 0, sizeof timeline);
    gatherer = (struct row_gatherer){0};
    rows = withdrawals = worst_read_ns = 0;
    is_disk_full = false;
}

/* Its interval is then old enough for its earlier samples to stand. */
static void begin(struct setup setup)
{
    forget_rows();
    begin_known(setup, CHRONY);
    record_for(400);
}

static int64_t count(enum second_kind kind, int64_t from_s, int64_t to_s, int64_t limit_ns)
{
    int64_t seconds = 0;

    for (; from_s < to_s; from_s++)
        seconds += kind_of(second_at(&timeline, from_s), limit_ns) == kind;
    return seconds;
}

TEST(an_entry_keeps_its_fields_and_rounds_its_error_up_by_under_a_thousandth)
{
    for (int64_t ns = 1; ns < INT64_MAX / 4; ns += ns / 3 + 1) {
        const struct error_entry entry =
            unpack_entry(pack_entry(&(struct error_entry){ENTRY_OF_SECOND, 0, 2, 6, 25, 3, ns}));
        assert_between(entry.error_ns, ns, ns + ns / 1000);
        assert_true(entry.state == 2 && entry.source == 6 && entry.doubt == 25 &&
                    entry.reference_number == 3);
    }
}

TEST(the_worst_error_is_never_less_than_a_read_saw_and_at_most_a_tenth_more)
{
    for (int has_ptp = 0; has_ptp < 2; has_ptp++) {
        int64_t worst_ns = 0;

        begin((struct setup){.epoch_ns = 16 * NS_PER_MS});
        if (has_ptp) {
            make_ptp_network();
            start_ptp4l();
            record_for(60);
        }
        /* The rows reach a little beyond the period, at both ends. */
        world.on_read = note_read;
        record_for(16);

        const int64_t from_s = wall_s(), before_ns = worst_read_ns;
        worst_read_ns = 0;
        record_for(120);

        const int64_t to_s = wall_s() + 1, within_ns = worst_read_ns;
        record_for(16);
        assert_int_equal(count(WITHIN, from_s, to_s, INT64_MAX), to_s - from_s);
        for (int64_t second = from_s; second < to_s; second++)
            worst_ns = later_of(worst_ns, second_at(&timeline, second)->error_ns);
        assert_between(worst_ns, within_ns, later_of(before_ns, worst_read_ns) * 11 / 10);
    }
}

TEST(a_step_and_back_shows_however_short_it_is)
{
    for (int64_t ms = 0; ms <= 3000; ms = ms * 10 + 3) {
        begin((struct setup){0});

        const int64_t from_s = wall_s();
        step_realtime(100 * NS_PER_MS);
        run_for(ms > 0 ? ms * NS_PER_MS : 0);
        step_realtime(-100 * NS_PER_MS);
        record_for(20);
        assert_between(count(WITHIN, from_s, from_s + 2, 50 * NS_PER_MS), 0, 1);
        assert_true(ms == 0 || count(OVER, from_s, from_s + 2, 50 * NS_PER_MS) > 0);
        assert_int_equal(count(WITHIN, from_s - 60, from_s, 50 * NS_PER_MS), 60);
    }
}

TEST(a_stretch_that_the_clock_passed_twice_is_judged_by_the_worse_pass)
{
    begin((struct setup){0});

    const int64_t from_s = wall_s();
    start_time_daemon(NO_TIME_DAEMON);
    step_by_hand(-SECONDS(100));
    record_for(50);
    step_by_hand(SECONDS(100));
    record_for(30);
    assert_int_equal(count(OVER, from_s - 98, from_s - 52, NS_PER_S), 46);
    assert_int_equal(count(WITHIN, from_s - 40, from_s - 1, NS_PER_S), 39);
    assert_int_equal(count(UNRECORDED, from_s + 3, from_s + 48, NS_PER_S), 45);
}

/* The clock goes a second wrong while no server can show it. Returns when. */
static int64_t begin_with_unseen_error(void)
{
    begin((struct setup){0});
    world.has_servers = false;
    record_for(20);

    const int64_t from_s = wall_s();
    world.utc_ns += NS_PER_S;
    world.excused_until_ns = INT64_MAX;
    return from_s;
}

TEST(a_contradiction_withdraws_the_time_since_the_last_sample_though_a_step_lies_between)
{
    const int64_t from_s = begin_with_unseen_error();

    record_for(100);
    step_by_hand(SECONDS(3600));
    record_for(100);
    world.has_servers = true;
    record_for(60);
    assert_int_equal(count(UNKNOWN, from_s, from_s + 100, INT64_MAX), 100);
    assert_int_equal(count(UNKNOWN, from_s + 3702, from_s + 3800, INT64_MAX), 98);
    assert_int_equal(count(WITHIN, from_s - 200, from_s - 100, INT64_MAX), 100);
}

TEST(a_recorder_that_was_away_for_long_still_learns_of_the_last_withdrawal)
{
    const int64_t from_s = begin_with_unseen_error();

    record_for(50);
    world.has_servers = true;
    live_for(SECONDS(400));
    record_for(20);
    assert_int_equal(count(WITHIN, from_s, from_s + 50, INT64_MAX), 0);
    assert_int_equal(count(UNRECORDED, from_s + 60, from_s + 200, INT64_MAX), 140);
}

TEST(the_time_that_a_pause_took_to_be_seen_is_withdrawn)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        begin((struct setup){.has_rtc = true, .seed = seed});
        live_for((int64_t)seed * NS_PER_S / 8);

        const int64_t paused_s = wall_s();
        pause_guest(60 * NS_PER_MS, false);
        record_for(20);
        assert_int_equal(count(UNKNOWN, paused_s - 1, paused_s + 2, INT64_MAX), 3);
        assert_int_equal(count(WITHIN, paused_s - 50, paused_s - 5, INT64_MAX), 45);
    }
}

TEST(two_minutes_of_a_full_disk_lose_nothing_and_a_dead_daemons_time_is_unrecorded)
{
    begin((struct setup){0});

    const int64_t from_s = wall_s();
    is_disk_full = true;
    record_for(120);
    is_disk_full = false;
    kill_daemon();

    const int64_t died_s = wall_s();
    record_for(30);
    start_daemon();
    record_for(30);
    assert_int_equal(count(WITHIN, from_s, died_s - 1, INT64_MAX), died_s - 1 - from_s);
    assert_int_equal(count(WITHIN, died_s, died_s + 30, INT64_MAX), 0);
    assert_between(count(UNRECORDED, died_s, died_s + 30, INT64_MAX), 28, 30);
}

static void append(struct fastclock_error_ring *ring, struct error_entry entry)
{
    ring->entries[ring->sequence / 2 % FASTCLOCK_ERROR_ENTRIES] = pack_entry(&entry);
    ring->next_second += entry_advance_s(&entry);
    ring->sequence += 2;
}

/* A row takes at most 105 bytes with a grandmaster's name, and a withdrawal at most 62. */
TEST(a_day_stays_under_1_mb_at_any_rate_of_flapping_and_of_withdrawals)
{
    for (int64_t period = 2; period < 200; period += period / 8 + 1) {
        struct fastclock_error_ring ring = {.next_second = 20000 * DAY_S};

        forget_rows();
        for (int64_t second = 0; second < DAY_S; second++) {
            append(&ring, (struct error_entry){.state = second % period != 0, .error_ns = 1000});
            if (second % period == period - 1)
                append(&ring, (struct error_entry){ENTRY_OF_WITHDRAWAL, period / 2});
            gather_rows(&gatherer, &ring, keep_row, NULL);
        }
        assert_between(rows * 105 + withdrawals * 62, 600000, 1000000);
        for (int64_t second = 0; second < DAY_S - 14; second += period)
            assert_int_equal(
                count(UNKNOWN, 20000 * DAY_S + second, 20000 * DAY_S + second + 1, 1000), 1);
    }
}
