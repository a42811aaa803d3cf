/* Clients whose clocks change under them. displace.c checks their every read. */
#include "client/convert/convert.h"
#include "client/core/fine.h"
#include "client/core/snapshot.h"
#include "sim.h"

static struct client *const client = &sim.clients[1];
static const int64_t distances_ns[] = {3 * NS_PER_US,   5 * NS_PER_MS,    200 * NS_PER_MS,
                                       900 * NS_PER_MS, 3800 * NS_PER_MS, 642 * NS_PER_S};

/* With and without the tick, with the line ahead of the kernel, and for a client that reads all the
 * time and one that sleeps through its lease. */
static void try_each(void (*event)(int64_t distance_ns))
{
    for (uint64_t trial = 0; trial < 4 * COUNT_OF(distances_ns); trial++) {
        const int64_t distance_ns = distances_ns[trial / 4];
        boot_and_settle(
            (struct setup){.seed = trial, .coarse_interval_ns = trial & 1 ? NS_PER_MS : 0});
        sim.read_gap_ns = epochs(0.2);
        run_for(random_between(&machine.random, 0, NS_PER_S / 2));
        change_rate(-83333);
        run_for(epochs(1.5));
        check_everything(client);
        event(distance_ns);
        if (trial & 2)
            client->frozen_until_ns = client->on_own_clocks_from_ns;
        run_for(3 * NS_PER_S);
    }
}

static void restore(int64_t gap_ns)
{
    checkpoint_and_restore(client, earlier_of(gap_ns, 4 * NS_PER_S));
}

TEST(restored_on_the_same_boot_it_never_goes_back_and_is_soon_on_its_own_clocks)
{
    try_each(restore);
}

/* boot_and_settle takes about this long, so the new host's monotonic comes close to the dump's. */
static int64_t same_uptime_ns(void)
{
    return true_ns(FASTCLOCK_MONOTONIC) - 2 * ATTACH_INTERVAL_NS - epochs(SERVO_SAMPLES);
}

static void restore_at_a_lower_uptime(int64_t by_ns)
{
    restore_after_reboot(client, same_uptime_ns() - by_ns);
}

static void restore_at_a_higher_uptime(int64_t by_ns)
{
    restore_after_reboot(client, same_uptime_ns() + by_ns);
}

TEST(and_after_a_reboot)
{
    try_each(restore_at_a_lower_uptime);
    try_each(restore_at_a_higher_uptime);
}

static void enter_later_namespace(int64_t by_ns)
{
    enter_time_namespace(client, by_ns, by_ns);
}

static void enter_earlier_namespace(int64_t by_ns)
{
    enter_time_namespace(client, -by_ns, -by_ns);
}

static void enter_namespace_of_boottime(int64_t by_ns)
{
    enter_time_namespace(client, 0, by_ns);
}

TEST(it_follows_a_time_namespace_that_it_enters)
{
    try_each(enter_later_namespace);
    try_each(enter_earlier_namespace);
    try_each(enter_namespace_of_boottime);
}

static void fake_the_wall_clock(int64_t by_ns)
{
    fake_clocks(client, by_ns, 0);
}

static void fake_every_clock_back(int64_t by_ns)
{
    fake_clocks(client, -by_ns, -by_ns);
}

TEST(it_follows_a_clock_that_is_faked_late)
{
    try_each(fake_the_wall_clock);
    try_each(fake_every_clock_back);
}

static int64_t off_own_realtime_ns(int64_t ns)
{
    return ns - process_own_ns(&client->process, FASTCLOCK_REALTIME);
}

TEST(realtime_runs_on_while_monotonic_stands_at_the_leases_end)
{
    struct fastclock_snapshot snapshot = {0};
    bool hit;

    boot_and_settle((struct setup){.coarse_interval_ns = NS_PER_MS});
    restore_at_a_lower_uptime(20 * NS_PER_MS);
    assert_true(process_ns(&client->process, FASTCLOCK_MONOTONIC, &hit) >
                process_own_ns(&client->process, FASTCLOCK_MONOTONIC) + 100 * NS_PER_MS);
    assert_between(off_own_realtime_ns(process_ns(&client->process, FASTCLOCK_REALTIME, &hit)),
                   -NS_PER_US, 0);
    assert_between(
        off_own_realtime_ns(process_coarse_ns(&client->process, FASTCLOCK_REALTIME, &hit)),
        -JIFFY_NS, TICK_LEAD_NS);
    fastclock_reader_refresh(reader_of(client), &snapshot);
    assert_between(off_own_realtime_ns(snapshot.latest_ns + snapshot.realtime_offset_ns),
                   -NS_PER_US, 0);
}

TEST(a_snapshot_follows_a_clock_that_has_gone_far_back)
{
    struct fastclock_snapshot snapshot = {0};

    boot_and_settle((struct setup){0});
    fastclock_reader_refresh(reader_of(client), &snapshot);
    assert_between((int64_t)fastclock_scale(snapshot.valid_cycles, snapshot.mult), 1, NS_PER_S);
    fake_every_clock_back(NS_PER_HOUR);
    fastclock_reader_refresh(reader_of(client), &snapshot);
    assert_between(off_own_realtime_ns(snapshot.latest_ns + snapshot.realtime_offset_ns),
                   -NS_PER_US, 0);
}

static size_t converts_the_present(void)
{
    int64_t ns;

    return fastclock_reader_convert(reader_of(client), FASTCLOCK_MONOTONIC,
                                    &(uint64_t){true_counter()}, &ns, 1);
}

static bool knows_utc_inline(void)
{
    return fastclock_window_true_time(reader_of(client)->window, &(struct fastclock_interval){0}) !=
           FASTCLOCK_SYNC_UNKNOWN;
}

TEST(conversion_and_true_time_are_under_the_lease_too)
{
    boot((struct setup){0});
    machine.time_daemon.max_error_us = 9001;
    start_daemon();
    run_for(NS_PER_S);
    assert_int_equal(converts_the_present(), 1);
    assert_true(knows_utc_inline());
    checkpoint_and_restore(client, 2 * NS_PER_S);
    assert_false(knows_utc_inline());
    assert_int_equal(converts_the_present(), 0);
}

TEST(a_client_on_the_hosts_clocks_renews_a_few_times_a_second)
{
    int misses = 0;

    boot_and_settle((struct setup){0});
    client->is_displaced = true; /* so that only this test reads it */
    client->frozen_until_ns = INT64_MAX;
    for (int read = 0; read < 10000; read++) {
        bool hit;
        run_for(NS_PER_MS);
        const int64_t started_ns = machine.now_ns;
        process_ns(&client->process, FASTCLOCK_REALTIME, &hit);
        misses += !hit;
        assert_between(machine.now_ns - started_ns, 0, 4 * machine.call_ns);
    }
    assert_between(misses, 10, 40);
}

TEST(old_slots_that_a_reset_counter_comes_round_to_are_refused_after_a_lease)
{
    bool hit;

    boot_and_settle((struct setup){0});
    client->is_displaced = true;
    client->frozen_until_ns = INT64_MAX;
    run_for(NS_PER_S);
    kill_daemon();
    const uint64_t counter = true_counter();
    run_for(NS_PER_S);
    machine_set_counter(counter, machine.counter_hz);
    const int64_t before_ns = true_ns(FASTCLOCK_MONOTONIC);
    assert_true(process_ns(&client->process, FASTCLOCK_MONOTONIC, &hit) >= before_ns);
}

/* Each step is seen by the client before the daemon has published it. */
TEST(steps_in_a_row_do_not_make_a_client_leave)
{
    boot_and_settle((struct setup){0});
    const int64_t floor_ns = reader_of(client)->floor_ns[FINE];
    for (int step = 0; step < 5; step++) {
        step_realtime(NS_PER_HOUR);
        fastclock_full_read(reader_of(client), FASTCLOCK_MONOTONIC, &(struct reading){0});
        assert_int_equal(state_of(client->process.window.gate), VERIFYING);
        wake_daemon();
    }
    assert_int_equal(reader_of(client)->floor_ns[FINE], floor_ns);
}
