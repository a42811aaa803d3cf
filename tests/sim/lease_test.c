/* Clients whose clocks change under them. displace.c checks their every read. */
#include "client/convert/convert.h"
#include "client/core/fine.h"
#include "client/core/lease.h"
#include "client/core/reader.h"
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

TEST(a_process_restored_on_the_same_boot_never_goes_back_and_is_soon_on_its_own_clocks)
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

TEST(a_process_restored_after_a_reboot_never_goes_back_and_is_soon_on_its_own_clocks)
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

TEST(a_process_follows_a_time_namespace_that_it_enters)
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

TEST(a_process_follows_a_clock_that_is_faked_late)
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
    boot((struct setup){.source_error_ns = NS_PER_MS});
    machine.time_daemon.max_error_us = 9001;
    start_daemon();
    run_for(NS_PER_S);
    assert_int_equal(converts_the_present(), 1);
    assert_true(knows_utc_inline());
    checkpoint_and_restore(client, 2 * NS_PER_S);
    assert_false(knows_utc_inline());
    assert_int_equal(converts_the_present(), 0);
}

/* Only the test itself reads this client from now on. */
static void begin_alone(struct setup setup)
{
    boot_and_settle(setup);
    client->is_displaced = true;
    client->frozen_until_ns = INT64_MAX;
}

TEST(a_client_on_the_hosts_clocks_renews_a_few_times_a_second)
{
    int misses = 0;

    begin_alone((struct setup){0});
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

    begin_alone((struct setup){0});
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

static int64_t monotonic_ns(void)
{
    return process_ns(&client->process, FASTCLOCK_MONOTONIC, &(bool){false});
}

TEST(the_floor_covers_the_whole_of_the_last_slot_that_began_within_the_lease)
{
    for (int reads = 60; reads < 100; reads++) {
        int64_t last_ns = 0;

        begin_alone((struct setup){.epoch_ns = 100 * NS_PER_MS});
        for (int read = 0; read < reads; read++) {
            if (read == reads - 1)
                change_rate(-83333); /* so that the last time is ahead of the kernel's */
            run_for(11 * NS_PER_MS);
            last_ns = monotonic_ns();
        }
        checkpoint_and_restore(client, 2 * NS_PER_S);
        assert_true(monotonic_ns() >= last_ns);
    }
}

TEST(the_floor_covers_the_times_given_while_a_short_freeze_looked_like_a_step)
{
    begin_alone((struct setup){0});
    run_for(2 * NS_PER_S);
    while (true_ns(FASTCLOCK_MONOTONIC) - machine.segment->report.heartbeat_ns < 6 * NS_PER_MS)
        run_for(NS_PER_MS);
    client->process.namespace_ns[FASTCLOCK_MONOTONIC] = -5 * NS_PER_MS;
    int64_t last_ns = monotonic_ns();
    assert_int_equal(state_of(client->process.window.gate), VERIFYING);
    for (int read = 0; read < 50; read++) {
        run_for(NS_PER_MS);
        const int64_t ns = monotonic_ns();
        assert_true(ns >= last_ns);
        last_ns = ns;
    }
    assert_int_equal(state_of(client->process.window.gate), WATCHING);
}

TEST(a_restore_is_noticed_though_the_daemon_died_during_the_freeze)
{
    begin_alone((struct setup){0});
    const int64_t dumped_ns = monotonic_ns();
    run_for(800 * NS_PER_MS);
    kill_daemon();
    run_for(500 * NS_PER_MS);
    client->process.namespace_ns[FASTCLOCK_MONOTONIC] = -1300 * NS_PER_MS;
    assert_between(monotonic_ns(), dumped_ns, dumped_ns + FASTCLOCK_LEASE_NS);
}

TEST(a_restore_with_no_namespace_waits_for_a_boot_that_is_a_little_behind)
{
    begin_alone((struct setup){0});
    const int64_t dumped_ns = monotonic_ns();
    restore_at_a_lower_uptime(200 * NS_PER_MS);
    memset(client->process.namespace_ns, 0, sizeof client->process.namespace_ns);
    assert_true(true_ns(FASTCLOCK_MONOTONIC) < dumped_ns);
    assert_true(monotonic_ns() >= dumped_ns);
}

static int calls_left;
static void (*interruption)(void);

static void count_down(void)
{
    if (--calls_left == 0)
        interruption();
}

static void interrupt_at_call(int call, void (*with)(void))
{
    calls_left = call;
    interruption = with;
    machine.before_call = count_down;
}

static void leave(void)
{
    fastclock_change_state(reader_of(client), client->process.window.gate, LEAVING);
}

TEST(a_renewal_gives_no_time_if_another_thread_has_left_meanwhile)
{
    int64_t ns;

    begin_alone((struct setup){0});
    assert_true(fastclock_renew_lease_quickly(reader_of(client), FASTCLOCK_MONOTONIC, &ns));
    interrupt_at_call(1, leave);
    assert_false(fastclock_renew_lease_quickly(reader_of(client), FASTCLOCK_MONOTONIC, &ns));
}

TEST(a_renewal_gives_no_time_from_a_slot_whose_damage_matches_that_of_boottimes_offset)
{
    for (int64_t by_ns = -NS_PER_HOUR; by_ns <= NS_PER_HOUR; by_ns += 2 * NS_PER_HOUR) {
        int64_t ns;

        begin_alone((struct setup){0});
        machine.segment->timeline.offset_ns[FASTCLOCK_BOOTTIME] -= by_ns;
        for (int i = 0; i < FASTCLOCK_RING_SLOTS; i++)
            machine.segment->ring[i].base_ns[FASTCLOCK_MONOTONIC] += by_ns;
        assert_false(fastclock_renew_lease_quickly(reader_of(client), FASTCLOCK_MONOTONIC, &ns));
    }
}

static void sleep_for_an_hour(void)
{
    machine_suspend(NS_PER_HOUR);
}

TEST(a_resume_in_the_middle_of_a_proof_is_not_taken_for_a_namespace)
{
    calls_left = 0;
    for (int call = 1; calls_left <= 0; call++) {
        begin_alone((struct setup){0});
        interrupt_at_call(call, sleep_for_an_hour);
        fastclock_renew_lease(reader_of(client), client->process.window.gate, 0);
        assert_int_not_equal(state_of(client->process.window.gate), LEAVING);
    }
}
