/* Saved calibration, against the live history that it was saved from. */
#include <errno.h>
#include <stdlib.h>

#include "client/calibration/saver.h"
#include "client/convert/convert.h"
#include "mixture.h"
#include "sim.h"

#define MOST_STAMPS 20000
#define MOST_BLOCKS 2000

static struct client *const client = &sim.clients[1];
static struct fastclock_calibration *calibration;

static struct {
    struct fastclock_saver saver;
    uint8_t bytes[1 << 20];
    size_t size, blocks, block_at[MOST_BLOCKS];
    size_t stamps, settled;
    uint64_t counters[MOST_STAMPS];
    int64_t live_ns[2][MOST_STAMPS], saved_ns[2][MOST_STAMPS];
} tape;

static void begin(struct setup setup, uint32_t tolerance_ns)
{
    boot_and_settle(setup);
    sim.read_gap_ns = epochs(2);
    memset(&tape, 0, sizeof tape);
    tape.saver.tolerance_ns = tolerance_ns;
}

static void stamp(size_t count, int64_t most_gap_ns)
{
    while (count--) {
        run_for(between(1, most_gap_ns));
        tape.counters[tape.stamps++] = true_counter();
    }
}

static void save(void)
{
    size_t size;

    run_for(NS_PER_US);
    while ((size = fastclock_reader_save(reader_of(client), &tape.saver, "sim",
                                         tape.bytes + tape.size))) {
        tape.block_at[tape.blocks++] = tape.size;
        tape.size += size;
        assert_true(tape.blocks < MOST_BLOCKS && tape.size < sizeof tape.bytes / 2);
    }
}

/* Saves, and notes what the live history says of the values so far. */
static void save_and_settle(void)
{
    save();
    for (enum fastclock_clock clock = FASTCLOCK_MONOTONIC; clock <= FASTCLOCK_REALTIME; clock++)
        fastclock_reader_convert(reader_of(client), clock, tape.counters + tape.settled,
                                 tape.live_ns[clock] + tape.settled, tape.stamps - tape.settled);
    tape.settled = tape.stamps;
}

static int load(void)
{
    fastclock_calibration_free(calibration);
    calibration = fastclock_calibration_new();
    return fastclock_calibration_add_bytes(calibration, tape.bytes, tape.size);
}

static size_t convert_saved(void)
{
    fastclock_calibration_to_monotonic(calibration, tape.counters, tape.saved_ns[0], tape.stamps);
    return fastclock_calibration_to_realtime(calibration, tape.counters, tape.saved_ns[1],
                                             tape.stamps);
}

static void expect_within(int64_t tolerance_ns, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        if (tape.live_ns[FASTCLOCK_REALTIME][i] == FASTCLOCK_UNKNOWN_NS)
            continue;
        for (int clock = 0; clock < 2; clock++)
            assert_between(ns_minus(tape.saved_ns[clock][i], tape.live_ns[clock][i]), -tolerance_ns,
                           tolerance_ns);
    }
}

static void upset(void)
{
    const int64_t choice = between(0, 5);

    if (choice == 0) {
        change_rate((double)between(-83333, 83333));
    } else if (choice == 1) {
        change_rate((double)between(-3, 3));
    } else if (choice == 2) {
        step_realtime(between(-NS_PER_HOUR, NS_PER_HOUR));
    } else if (choice == 3) {
        stall_daemon();
        stamp(20, epochs(0.5));
        save();
        continue_daemon();
    } else if (choice == 4) {
        /* As a recorder that is started again knows it, from the file. */
        tape.saver.saved_monotonic_ns += between(-1, 1) * tape.saver.tolerance_ns;
    }
}

TEST(through_steps_slews_and_stalls_the_file_is_exact_or_within_its_tolerance)
{
    const uint32_t tolerances_ns[] = {0, 4, 50, 20000};

    for (uint64_t seed = 0; seed < 12; seed++) {
        const uint32_t tolerance_ns = tolerances_ns[seed % 4];
        begin((struct setup){.seed = seed, .counter_hz = seed % 3 ? 0 : 25000000}, tolerance_ns);
        for (int round = 0; round < 40; round++) {
            upset();
            stamp(30, epochs(0.1));
            stamp(70, epochs(3));
            save_and_settle();
        }
        assert_int_equal(load(), 0);
        assert_null(fastclock_calibration_run(calibration, 2));
        assert_null(fastclock_calibration_damage(calibration, 1));
        assert_true(convert_saved() > tape.stamps * 9 / 10);
        expect_within(tolerance_ns, 0, tape.stamps);

        /* Backwards, each value is found by a search. */
        for (size_t i = tape.stamps; i-- > 0;) {
            int64_t ns;
            fastclock_calibration_to_realtime(calibration, &tape.counters[i], &ns, 1);
            assert_int_equal(ns, tape.saved_ns[FASTCLOCK_REALTIME][i]);
        }
    }
}

TEST(a_steady_day_fits_its_size)
{
    for (int is_exact = 0; is_exact <= 1; is_exact++) {
        /* The shortest epoch that the default settings can give. */
        begin((struct setup){.counter_hz = 2097000000}, is_exact ? 0 : 50);
        save();
        tape.size = 0;
        for (int seconds = 1; seconds <= 240; seconds++) {
            run_for(NS_PER_S);
            if (is_exact || seconds % 15 == 0)
                save();
        }
        assert_between(tape.size * 360, 1, is_exact ? 64000000 : 1000000);
    }
}

TEST(a_long_history_takes_several_blocks_and_a_value_after_the_save_is_unknown)
{
    begin((struct setup){0}, 0);
    stamp(1000, epochs(8));
    save_and_settle();
    stamp(1, NS_PER_US);
    assert_true(tape.blocks >= 2);
    assert_int_equal(load(), 0);
    assert_int_equal(convert_saved(), 1000);
    expect_within(0, 0, 1000);
    assert_int_equal(tape.saved_ns[FASTCLOCK_REALTIME][1000], FASTCLOCK_UNKNOWN_NS);
}

TEST(any_damaged_byte_costs_only_its_own_block_and_is_named)
{
    begin((struct setup){0}, 0);
    save();
    for (int i = 0; i < 5; i++) {
        stamp(50, epochs(1));
        save_and_settle();
    }
    for (size_t at = tape.block_at[3]; at < tape.block_at[4]; at++) {
        tape.bytes[at] ^= (uint8_t)(1 << at % 8);
        assert_int_equal(load(), 0);
        assert_int_equal(convert_saved(), 200);
        expect_within(0, 0, 100);
        expect_within(0, 150, 250);
        const struct fastclock_damage *damage = fastclock_calibration_damage(calibration, 1);
        assert_int_equal(damage->offset, tape.block_at[3]);
        assert_int_equal(damage->bytes, tape.block_at[4] - tape.block_at[3]);
        assert_between(tape.live_ns[FASTCLOCK_REALTIME][125], damage->after_realtime_ns,
                       damage->before_realtime_ns);
        tape.bytes[at] ^= (uint8_t)(1 << at % 8);
    }
    for (; tape.size > 0; tape.size--)
        assert_int_equal(load(), tape.size >= tape.block_at[1] ? 0 : EBADMSG);
}

static void stamp_round(void (*event)(void))
{
    begin((struct setup){.counter = 1000000000, .uptime_ns = NS_PER_S}, 0);
    stamp(100, epochs(1));
    save_and_settle();
    event();
    run_for(NS_PER_S);
    stamp(100, epochs(20));
    save_and_settle();
    assert_int_equal(load(), 0);
}

static void reset_counter(void)
{
    suspend(NS_PER_HOUR, true);
}

static void reset_counter_unseen(void)
{
    kill_daemon();
    suspend(NS_PER_HOUR, true);
    run_for(20 * NS_PER_S);
    start_daemon();
}

static void sleep_with_counter_running(void)
{
    suspend(NS_PER_HOUR, false);
}

TEST(values_that_two_runs_of_the_counter_reached_are_never_guessed)
{
    for (int is_seen = 0; is_seen <= 1; is_seen++) {
        stamp_round(is_seen ? reset_counter : reset_counter_unseen);
        assert_non_null(fastclock_calibration_run(calibration, 2));
        convert_saved();
        for (size_t i = 0; i < 100; i++)
            assert_int_equal(tape.saved_ns[FASTCLOCK_REALTIME][i], FASTCLOCK_AMBIGUOUS_NS);
        expect_within(0, 199, 200);

        for (size_t run = 1; run <= 2; run++) {
            assert_true(fastclock_calibration_choose(calibration, run));
            convert_saved();
            expect_within(0, 100 * (run - 1), 100 * run);
        }
        assert_false(fastclock_calibration_choose(calibration, 3));
    }
}

TEST(a_counter_that_only_leaps_ahead_is_one_run)
{
    stamp_round(sleep_with_counter_running);
    assert_null(fastclock_calibration_run(calibration, 2));
    assert_int_equal(convert_saved(), 200);
    expect_within(0, 0, 200);
    fastclock_calibration_free(calibration);
    calibration = NULL;
}
