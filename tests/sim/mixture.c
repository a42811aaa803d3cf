#include "mixture.h"

int64_t between(int64_t least, int64_t most)
{
    return random_between(&machine.random, least, most);
}

/* The promises do not cover a counter that is set back to within the published slots; nor, with no
 * daemon to withdraw them, one that comes round to them while a client is not looking. */
static bool may_reset_counter(void)
{
    const uint64_t far = 2 * (uint64_t)machine.counter_hz;

    return sim.daemon == DAEMON_RUNNING && machine.now_ns > sim.may_be_slow_until_ns &&
           machine.segment->ring[0].sequence > far && machine.segment->ring[1].sequence > far;
}

static void upset_time(void)
{
    const double ranges_ppm[] = {1, 50, 500, 83333};

    switch (between(0, 7)) {
    case 0:
        step_realtime(between(-NS_PER_HOUR, NS_PER_HOUR));
        break;
    case 1:
        leap_second(between(0, 1) ? 1 : -1);
        break;
    case 2:
        set_tai_offset(between(0, 40));
        break;
    case 3:
        suspend(between(NS_PER_S, NS_PER_HOUR), may_reset_counter());
        run_for(NS_PER_MS);
        break;
    case 4:
        migrate(between(NS_PER_S, NS_PER_HOUR),
                machine.counter_hz + between(-1, 1) * machine.counter_hz / 50);
        break;
    default:
        change_rate(ranges_ppm[between(0, 3)] * (double)between(-100, 100) / 100);
    }
}

static void upset_daemon(void)
{
    if (sim.daemon == DAEMON_STALLED && between(0, 1))
        continue_daemon();
    else if (sim.daemon == DAEMON_DEAD)
        start_daemon();
    else if (sim.daemon == DAEMON_STALLED || between(0, 1))
        kill_daemon();
    else
        stall_daemon();
}

static void upset_client(void)
{
    const int64_t parent = between(0, CLIENTS - 1);

    if (between(0, 2) == 0)
        restart_client(&sim.clients[parent]);
    else
        fork_client(&sim.clients[parent], &sim.clients[(parent + 1) % CLIENTS]);
}

static void reload_or_delete(void)
{
    if (between(0, 2) == 0 && machine.segment) {
        delete_segment();
    } else if (sim.daemon == DAEMON_RUNNING) {
        sim.setup.coarse_interval_ns = between(0, 1) ? 0 : NS_PER_MS;
        if (between(0, 3) == 0 || sim.setup.policy == POLICY_OFF) {
            sim.setup.policy = sim.setup.policy == POLICY_OFF ? POLICY_AUTO : POLICY_OFF;
            set_counter_fit(sim.setup.policy == POLICY_AUTO);
        }
        reload_daemon();
    }
}

void random_event(void)
{
    if (between(0, 9) == 0 && sim.daemon != DAEMON_STALLED)
        reload_or_delete();
    else if (between(0, sim.daemon == DAEMON_RUNNING ? 3 : 1) == 0)
        upset_daemon();
    else
        upset_time();
    /* Straight after the event, before the daemon has seen it. */
    if (between(0, 5) == 0)
        upset_client();
}

void displace_at_random(struct client *client)
{
    const int64_t ranges_ns[] = {10 * NS_PER_US, 20 * NS_PER_MS, 2 * NS_PER_S, NS_PER_HOUR};
    const int64_t range_ns = ranges_ns[between(0, 3)];
    const int64_t by_ns = between(range_ns / 4, range_ns) * (between(0, 1) ? 1 : -1);

    if (client->is_displaced)
        restart_client(client);
    else if (between(0, 4) == 0)
        restore_after_reboot(client, later_of(true_ns(FASTCLOCK_MONOTONIC) + by_ns, NS_PER_HOUR));
    else if (between(0, 1) == 0)
        checkpoint_and_restore(client, earlier_of(llabs(by_ns), 1200 * NS_PER_MS));
    else
        enter_time_namespace(client, between(0, 3) ? by_ns : 0, by_ns);
}

void boot_for_seed(uint64_t seed)
{
    const int64_t rates_hz[] = {24000000,   1000000000, 2100000000,
                                2600000000, 4200000000, 6000000000};

    boot_and_settle((struct setup){.seed = seed,
                                   .counter_hz = rates_hz[seed % COUNT_OF(rates_hz)],
                                   .coarse_interval_ns = seed % 5 ? 0 : NS_PER_MS});
}
