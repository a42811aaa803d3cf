/* Clients whose clocks stop being the host's, and the promises that still hold for them. */
#include <inttypes.h>

#include "sim.h"

#define LONGEST_LEASE_NS NS_PER_S

static void displace(struct client *client, int64_t settles_within_ns)
{
    client->is_displaced = true;
    client->attached = NULL;
    client->on_own_clocks_from_ns = true_ns(FASTCLOCK_MONOTONIC) + settles_within_ns;
}

/* Unlike a restore, this can put a clock back while the lease has yet to begin running out. The
 * process then finishes its lease, and stands still for as far as the clock went back. */
static void shift(struct client *client, int64_t monotonic_ns)
{
    const int64_t back_ns = later_of(-monotonic_ns, 0);

    displace(client, LONGEST_LEASE_NS + earlier_of(back_ns, NS_PER_S));
    client->may_go_back = back_ns > 0;
}

void enter_time_namespace(struct client *client, int64_t monotonic_ns, int64_t boottime_ns)
{
    client->process.namespace_ns[FASTCLOCK_MONOTONIC] = monotonic_ns;
    client->process.namespace_ns[FASTCLOCK_BOOTTIME] = boottime_ns;
    shift(client, monotonic_ns);
}

void fake_clocks(struct client *client, int64_t realtime_ns, int64_t monotonic_ns)
{
    int64_t *faked_ns = client->process.faked_ns;

    faked_ns[FASTCLOCK_REALTIME] = faked_ns[FASTCLOCK_TAI] = realtime_ns;
    faked_ns[FASTCLOCK_MONOTONIC] = faked_ns[FASTCLOCK_BOOTTIME] = monotonic_ns;
    shift(client, monotonic_ns);
}

/* Its monotonic clocks carry on from these times. */
static void thaw(struct client *client, int64_t monotonic_ns, int64_t boottime_ns)
{
    client->process.namespace_ns[FASTCLOCK_MONOTONIC] = monotonic_ns - true_ns(FASTCLOCK_MONOTONIC);
    client->process.namespace_ns[FASTCLOCK_BOOTTIME] = boottime_ns - true_ns(FASTCLOCK_BOOTTIME);
    client->frozen_until_ns = 0;
    client->was_restored = true;
    displace(client, LONGEST_LEASE_NS);
}

void checkpoint_and_restore(struct client *client, int64_t gap_ns)
{
    const int64_t monotonic_ns = process_own_ns(&client->process, FASTCLOCK_MONOTONIC);
    const int64_t boottime_ns = process_own_ns(&client->process, FASTCLOCK_BOOTTIME);

    client->is_displaced = true;
    client->frozen_until_ns = INT64_MAX;
    run_for(gap_ns);
    thaw(client, monotonic_ns, boottime_ns);
}

void restore_after_reboot(struct client *client, int64_t uptime_ns)
{
    const int64_t monotonic_ns = process_own_ns(&client->process, FASTCLOCK_MONOTONIC);
    const int64_t boottime_ns = process_own_ns(&client->process, FASTCLOCK_BOOTTIME);
    struct setup setup = sim.setup;
    struct client *dump = malloc(sizeof *dump);

    assert_non_null(dump);
    *dump = *client;
    setup.uptime_ns = uptime_ns;
    setup.counter = 0;
    setup.realtime_ns = true_ns(FASTCLOCK_REALTIME) + 30 * NS_PER_S;
    boot_and_settle(setup);
    *client = *dump;
    free(dump);

    /* CRIU maps whatever file now has the path. */
    if (client->process.window_file)
        client->process.window_file = machine.segment;
    thaw(client, monotonic_ns, boottime_ns);
}

static void check_read(struct client *client, enum fastclock_clock clock, bool is_coarse)
{
    int64_t *latest_ns = &(is_coarse ? client->latest_coarse_ns : client->latest_ns)[clock];
    const bool is_settled = true_ns(FASTCLOCK_MONOTONIC) >= client->on_own_clocks_from_ns;
    const int64_t before_ns = process_own_ns(&client->process, clock);
    bool hit;
    const int64_t ns = (is_coarse ? process_coarse_ns : process_ns)(&client->process, clock, &hit);
    const int64_t after_ns = process_own_ns(&client->process, clock);

    /* With no daemon it reads its own clock. If that has been put forward, a daemon that returns
     * before the next proof is behind it. */
    client->may_go_back |= sim.daemon != DAEMON_RUNNING && !client->was_restored;
    if (clock == FASTCLOCK_MONOTONIC && ns < *latest_ns && !client->may_go_back)
        broken("a displaced client's %s monotonic went back by %" PRId64 " ns, shifted by %" PRId64,
               is_coarse ? "coarse" : "fine", *latest_ns - ns, client->process.namespace_ns[clock]);
    *latest_ns = ns;

    if (is_settled && !client->first_settled_read_ns)
        client->first_settled_read_ns = true_ns(FASTCLOCK_MONOTONIC);
    /* A small shift looks like a step, until the daemon has woken and found none. So a client that
     * has slept through its lease can be off by that much for its first moments. */
    const int64_t shift_ns = llabs(client->process.namespace_ns[FASTCLOCK_MONOTONIC]);
    const int64_t slack_ns =
        shift_ns != 0 && shift_ns <= LONGEST_SLEEP_NS &&
                true_ns(FASTCLOCK_MONOTONIC) - client->first_settled_read_ns < 2 * LONGEST_SLEEP_NS
            ? shift_ns + epochs(2.3)
            : 0;
    /* A stalled daemon's tick stands still, as it does for any client. */
    const bool may_stand = is_coarse && sim.daemon == DAEMON_STALLED;
    /* One that slept while its clock was put back may yet have to wait for a time it once gave. */
    const int64_t *floor_ns = client->process.reader.floor_ns;
    const bool waits = client->may_go_back &&
                       later_of(floor_ns[FINE], floor_ns[COARSE]) + 2 * JIFFY_NS >
                           process_own_ns(&client->process, FASTCLOCK_MONOTONIC) &&
                       llabs(ns - before_ns) <= NS_PER_S;
    if (is_settled && !may_stand && !waits &&
        (hit || ns > after_ns + slack_ns ||
         ns < before_ns - slack_ns - (is_coarse ? JIFFY_NS * 5 / 4 : 0)))
        broken("a displaced client's clock %d is %" PRId64 " ns from its own kernel's", clock,
               ns - before_ns);
}

void check_displaced(struct client *client)
{
    for (int read = 0; read < 4 && true_ns(FASTCLOCK_MONOTONIC) >= client->frozen_until_ns;
         read++) {
        const int64_t choice = random_between(&machine.random, 0, FASTCLOCK_CLOCKS + 1);
        check_read(client, (enum fastclock_clock)(choice % FASTCLOCK_CLOCKS),
                   choice >= FASTCLOCK_CLOCKS);
    }
}
