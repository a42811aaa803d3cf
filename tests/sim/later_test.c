/* Counter values converted later, and snapshots: parameters used after their epoch. */
#include "client/convert/convert.h"
#include "client/core/reader.h"
#include "ring.h"
#include "sim.h"

#define STAMPS 4000

static struct client *const client = &sim.clients[1];
static uint64_t counters[STAMPS];
static int64_t live_ns[STAMPS], later_ns[STAMPS];

static void take_stamps(size_t from, size_t to, int64_t gap_ns)
{
    for (size_t i = from; i < to; i++) {
        run_for(gap_ns);
        counters[i] = true_counter();
        if (!ring_read(machine.segment->ring, sim.main_loop.calibrator.epoch_cycles, counters[i],
                       FASTCLOCK_REALTIME, &live_ns[i], NULL))
            live_ns[i] = true_ns(FASTCLOCK_REALTIME);
    }
}

static size_t convert(size_t count)
{
    return fastclock_reader_convert(reader_of(client), FASTCLOCK_REALTIME, counters, later_ns,
                                    count);
}

TEST(a_minute_of_values_converts_to_what_live_reads_gave)
{
    boot_and_settle((struct setup){0});
    sim.read_gap_ns = epochs(1);
    for (size_t i = 0; i < STAMPS; i += 100) {
        if (i % 200)
            change_rate((double)random_between(&machine.random, -500, 500));
        else
            step_realtime(random_between(&machine.random, -NS_PER_HOUR, NS_PER_HOUR));
        take_stamps(i, i + 1, NS_PER_US); /* before the daemon has seen it */
        wake_daemon();
        take_stamps(i + 1, i + 20, 30 * NS_PER_US);
        take_stamps(i + 20, i + 100, 19 * NS_PER_MS);
    }
    assert_true(counters[STAMPS - 1] - counters[0] > 60 * (uint64_t)machine.counter_hz);
    assert_int_equal(convert(STAMPS), STAMPS);
    assert_memory_equal(later_ns, live_ns, sizeof live_ns);

    /* Shuffled, and in place. */
    for (size_t i = 0; i < STAMPS; i++)
        later_ns[i] = (int64_t)counters[i * 1777 % STAMPS];
    assert_int_equal(fastclock_reader_convert(reader_of(client), FASTCLOCK_REALTIME,
                                              (const uint64_t *)later_ns, later_ns, STAMPS),
                     STAMPS);
    for (size_t i = 0; i < STAMPS; i++)
        assert_int_equal(later_ns[i], live_ns[i * 1777 % STAMPS]);
}

TEST(values_too_old_or_in_the_future_are_marked)
{
    boot_and_settle((struct setup){0});
    sim.read_gap_ns = epochs(5);
    take_stamps(0, 3, 60 * NS_PER_S);
    counters[3] = true_counter() + (uint64_t)machine.counter_hz;
    counters[4] = 0;
    assert_int_equal(convert(5), 2);
    assert_int_equal(later_ns[0], FASTCLOCK_UNKNOWN_NS);
    assert_int_equal(later_ns[1], live_ns[1]);
    assert_int_equal(later_ns[3], FASTCLOCK_UNKNOWN_NS);
    assert_int_equal(later_ns[4], FASTCLOCK_UNKNOWN_NS);
}

TEST(values_between_two_steps_in_one_epoch_are_marked)
{
    boot_and_settle((struct setup){0});
    run_for(sim.main_loop.calibrator_due_ns - true_ns(FASTCLOCK_MONOTONIC));
    for (size_t i = 0; i < 3; i++) {
        take_stamps(i, i + 1, NS_PER_MS);
        run_for(NS_PER_US);
        if (i < 2)
            step_realtime(NS_PER_S);
    }
    assert_int_equal(convert(3), 2);
    assert_int_equal(later_ns[0], live_ns[0]);
    assert_int_equal(later_ns[1], FASTCLOCK_UNKNOWN_NS);
    assert_int_equal(later_ns[2], live_ns[2]);
}

static size_t convert_across_a_stall(double ppm_meanwhile)
{
    boot_and_settle((struct setup){0});
    stall_daemon();
    run_for(epochs(3));
    change_rate(ppm_meanwhile);
    take_stamps(0, 50, epochs(0.5));
    continue_daemon();
    run_for(epochs(3));
    return convert(50);
}

TEST(a_stall_is_bridged_only_if_the_kernel_ran_straight_through_it)
{
    assert_int_equal(convert_across_a_stall(0), 50);
    for (size_t i = 0; i < 50; i++)
        assert_between(later_ns[i] - live_ns[i], -STEADY_NS, STEADY_NS);
    assert_int_equal(convert_across_a_stall(500), 0);
}

static struct fastclock_converter converter;

/* fastclock_convert, for a simulated process. */
static int64_t convert_one(enum fastclock_clock clock, uint64_t counter)
{
    struct reader *reader = reader_of(client);

    return fastclock_converter_holds(&converter, reader->window, clock, counter)
               ? fastclock_stretch_ns(&converter.stretch[clock], counter)
               : fastclock_reader_convert_one(reader, &converter, clock, counter);
}

static void boot_with_converter(struct setup setup)
{
    boot_and_settle(setup);
    converter = (struct fastclock_converter){0};
}

TEST(a_converter_that_keeps_up_gives_what_live_reads_gave_through_steps)
{
    int64_t monotonic_ns[STAMPS] = {0};

    boot_with_converter((struct setup){0});
    for (size_t i = 0; i < STAMPS; i++) {
        if (i % 100 == 50)
            step_realtime(random_between(&machine.random, -NS_PER_HOUR, NS_PER_HOUR));
        take_stamps(i, i + 1, 300 * NS_PER_US);
        assert_true(ring_read(machine.segment->ring, sim.main_loop.calibrator.epoch_cycles,
                              counters[i], FASTCLOCK_MONOTONIC, &monotonic_ns[i], NULL));
        assert_int_equal(convert_one(FASTCLOCK_REALTIME, counters[i]), live_ns[i]);
        assert_int_equal(convert_one(FASTCLOCK_MONOTONIC, counters[i]), monotonic_ns[i]);
    }
    assert_int_equal(fastclock_reader_convert(reader_of(client), FASTCLOCK_MONOTONIC, counters,
                                              later_ns, STAMPS),
                     STAMPS);
    assert_memory_equal(later_ns, monotonic_ns, sizeof later_ns);
}

TEST(a_converter_does_not_remember_an_epoch_whose_step_is_half_published)
{
    boot_with_converter((struct setup){0});
    run_for(sim.main_loop.calibrator_due_ns - true_ns(FASTCLOCK_MONOTONIC) + NS_PER_MS);
    const struct fastclock_segment before = *machine.segment;
    const uint64_t counter = true_counter();
    machine.segment->timeline.offset_ns[FASTCLOCK_REALTIME] += NS_PER_HOUR;
    assert_true(convert_one(FASTCLOCK_REALTIME, counter) > 0);
    assert_false(fastclock_stretch_holds(&converter.stretch[FASTCLOCK_REALTIME], counter + 1000));
    machine.segment->timeline = before.timeline;
}

TEST(monotonic_is_unknown_once_its_offset_has_been_forgotten)
{
    boot_with_converter((struct setup){0});
    take_stamps(0, 1, NS_PER_MS);
    for (int steps = 0; steps < FASTCLOCK_PAST_OFFSETS; steps++) {
        assert_true(convert_one(FASTCLOCK_MONOTONIC, counters[0]) > 0);
        step_realtime(NS_PER_S);
        run_for(epochs(2));
    }
    assert_int_equal(convert_one(FASTCLOCK_MONOTONIC, counters[0]), FASTCLOCK_UNKNOWN_NS);
    assert_int_equal(convert_one(FASTCLOCK_REALTIME, counters[0]), live_ns[0]);
}

TEST(values_from_a_stall_are_pending_until_they_convert_or_never_can)
{
    for (int ending = 0; ending < 3; ending++) {
        boot_with_converter((struct setup){0});
        sim.read_gap_ns = epochs(2);
        stall_daemon();
        run_for(epochs(3));
        change_rate(ending == 1 ? 500 : 0);
        take_stamps(0, 1, 100 * NS_PER_MS);
        assert_int_equal(convert_one(FASTCLOCK_REALTIME, counters[0]), FASTCLOCK_PENDING_NS);
        assert_int_equal(convert(1), 0);
        assert_int_equal(later_ns[0], FASTCLOCK_UNKNOWN_NS);
        if (ending < 2)
            continue_daemon();
        run_for(ending < 2 ? epochs(3) : epochs(machine.segment->timeline.history_capacity));
        if (ending == 0)
            assert_between(convert_one(FASTCLOCK_REALTIME, counters[0]) - live_ns[0], -STEADY_NS,
                           STEADY_NS);
        else
            assert_int_equal(convert_one(FASTCLOCK_REALTIME, counters[0]), FASTCLOCK_UNKNOWN_NS);
    }
}

TEST(the_future_converts_as_far_as_it_is_published_and_is_then_pending)
{
    boot_with_converter((struct setup){0});
    run_for(sim.main_loop.calibrator_due_ns - true_ns(FASTCLOCK_MONOTONIC) + NS_PER_MS);
    const uint64_t now = true_counter(), cycles = sim.main_loop.calibrator.epoch_cycles;
    const int64_t next_ns = convert_one(FASTCLOCK_REALTIME, now + cycles);
    assert_between(next_ns - true_ns(FASTCLOCK_REALTIME), epochs(0.9), epochs(1.1));
    assert_int_equal(convert_one(FASTCLOCK_REALTIME, now + 2 * cycles), FASTCLOCK_PENDING_NS);
    assert_int_equal(convert_one(FASTCLOCK_REALTIME, UINT64_MAX), FASTCLOCK_UNKNOWN_NS);
    run_for(epochs(3));
    assert_int_equal(convert_one(FASTCLOCK_REALTIME, now + cycles), next_ns);
}

TEST(a_counter_reset_ends_the_history)
{
    boot_and_settle((struct setup){0});
    take_stamps(0, 10, epochs(1));
    suspend(NS_PER_HOUR, false);
    run_for(epochs(10));
    assert_int_equal(convert(10), 10);
    suspend(NS_PER_HOUR, true);
    run_for(epochs(10));
    assert_int_equal(convert(10), 0);
}

TEST(a_history_that_grows_keeps_its_records)
{
    boot((struct setup){0});
    machine_create_segment(8192);
    machine.segment->timeline.history_capacity = 64;
    start_daemon();
    run_for(NS_PER_S);
    take_stamps(0, 50, epochs(1));
    sim.parameters.history_capacity = 8192;
    reload_daemon();
    wake_daemon();
    assert_int_equal(machine.segment->timeline.history_capacity, 8192);
    assert_int_equal(convert(50), 50);
    assert_memory_equal(later_ns, live_ns, 50 * sizeof *live_ns);
}

/* fastclock_snapshot_monotonic_ns, for a simulated process. */
static int64_t snapshot_ns(struct fastclock_snapshot *snapshot)
{
    if (!fastclock_snapshot_advance(snapshot, true_counter()))
        fastclock_reader_refresh(reader_of(client), snapshot);
    return snapshot->latest_ns;
}

TEST(a_snapshot_errs_by_its_age_times_the_change_of_rate)
{
    struct fastclock_snapshot snapshot = {0};

    boot_and_settle((struct setup){0});
    snapshot_ns(&snapshot);
    run_for(200 * NS_PER_MS);
    assert_between(snapshot_ns(&snapshot) - true_ns(FASTCLOCK_MONOTONIC), -STEADY_NS, STEADY_NS);
    change_rate(-50);
    run_for(200 * NS_PER_MS);
    assert_between(snapshot_ns(&snapshot) - true_ns(FASTCLOCK_MONOTONIC), 9900, 10100);
    assert_int_equal(snapshot.realtime_offset_ns, machine.offset_ns[FASTCLOCK_REALTIME]);
}

TEST(a_snapshot_never_goes_back_across_a_refresh)
{
    struct fastclock_snapshot snapshot = {0};

    boot_and_settle((struct setup){0});
    for (int daemon_dies = 0; daemon_dies <= 1; daemon_dies++) {
        fastclock_reader_refresh(reader_of(client), &snapshot);
        change_rate(machine.rate_ppm - 500);
        if (daemon_dies)
            kill_daemon();
        run_for(400 * NS_PER_MS);
        const int64_t ahead_ns = snapshot_ns(&snapshot);
        fastclock_reader_refresh(reader_of(client), &snapshot);
        assert_int_equal(snapshot_ns(&snapshot), ahead_ns);
        run_for(NS_PER_MS);
        assert_between(snapshot_ns(&snapshot) - true_ns(FASTCLOCK_MONOTONIC), -500, 200);
    }
}

TEST(a_snapshot_years_old_or_from_before_a_reset_is_right)
{
    struct fastclock_snapshot snapshot = {0};

    boot_and_settle((struct setup){0});
    for (int counter_resets = 0; counter_resets <= 1; counter_resets++) {
        snapshot_ns(&snapshot);
        suspend(3 * YEAR_NS, counter_resets);
        run_for(epochs(20));
        assert_between(snapshot_ns(&snapshot) - true_ns(FASTCLOCK_MONOTONIC), -500, 200);
        assert_int_equal(snapshot.realtime_offset_ns, machine.offset_ns[FASTCLOCK_REALTIME]);
    }
}
