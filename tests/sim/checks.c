/* The promises, as checks on every simulated read. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "client/core/reader.h"
#include "client/core/state.h"
#include "sim.h"

bool broken_exits;

void broken(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, " (seed %" PRIu64 ", %" PRId64 " ns in)\n", sim.setup.seed,
            machine.now_ns - sim.setup.uptime_ns);
    if (broken_exits)
        _exit(EXIT_FAILURE);
    fail();
}

static bool has_open_gate(const struct client *client)
{
    return client->process.window.gate & GATE_RING;
}

int64_t client_ns(struct client *client, enum fastclock_clock clock, bool *fast)
{
    const int64_t ns = process_ns(&client->process, clock, fast);

    *fast |= has_open_gate(client);
    return ns;
}

static int64_t published_bound_ns(const struct client *client)
{
    const struct fastclock_slot *ring = client->process.window.page.segment.ring;

    return later_of(ring[0].error_ns, ring[1].error_ns);
}

/* Agreement across processes is promised on one segment only. */
static bool must_agree(const struct client *client)
{
    return client->attached && client->attached == machine.segment;
}

static int64_t allowance_ns(void)
{
    return (machine.now_ns <= sim.allowance_until_ns ? sim.allowance_ns : 0) +
           (machine.now_ns <= sim.clamped_until_ns ? epochs(2.3) : 0);
}

static int64_t distance_from(int64_t ns, int64_t before_ns, int64_t after_ns)
{
    return later_of(later_of(before_ns - ns, ns - after_ns), 0);
}

static void check_order(struct client *client, enum fastclock_clock clock, int64_t ns)
{
    const bool stepped_back = clock != FASTCLOCK_MONOTONIC && clock != FASTCLOCK_BOOTTIME &&
                              client->read_at_ns[clock] <= sim.may_go_back_until_ns;

    if (ns < client->latest_ns[clock] && !stepped_back)
        broken("clock %d went back by %" PRId64 " ns", clock, client->latest_ns[clock] - ns);
    if (clock == FASTCLOCK_MONOTONIC && must_agree(client) && ns < sim.latest_ns)
        broken("monotonic went back across processes by %" PRId64 " ns", sim.latest_ns - ns);
    client->latest_ns[clock] = ns;
    client->read_at_ns[clock] = machine.now_ns;
    if (clock == FASTCLOCK_MONOTONIC)
        accept_reading(client, ns);
}

void accept_reading(struct client *client, int64_t monotonic_ns)
{
    client->latest_ns[FASTCLOCK_MONOTONIC] =
        later_of(client->latest_ns[FASTCLOCK_MONOTONIC], monotonic_ns);
    if (must_agree(client))
        sim.latest_ns = later_of(sim.latest_ns, monotonic_ns);
}

static void measure(bool fast, int64_t distance_ns)
{
    sim.reads++;
    sim.fast_reads += fast;
    sim.worst_ns = later_of(sim.worst_ns, distance_ns);
    if (distance_ns > STEADY_NS) {
        sim.reads_beyond_steady++;
        sim.last_beyond_steady_ns = machine.now_ns;
    }
    if (!fast)
        sim.last_slow_ns = machine.now_ns;
}

int64_t checked_read(struct client *client, enum fastclock_clock clock)
{
    const int64_t before_ns = true_ns(clock);
    const int64_t started_ns = machine.now_ns;
    const bool had_fast_path = has_open_gate(client);
    bool fast;
    const int64_t ns = client_ns(client, clock, &fast);
    const int64_t after_ns = true_ns(clock);
    /* An inline read takes its time in the middle; a slow one, anywhere in the call. */
    const bool was_inline = had_fast_path && machine.now_ns - started_ns < 30;
    const int64_t distance_ns = was_inline ? llabs(ns - before_ns - (after_ns - before_ns) / 2)
                                           : distance_from(ns, before_ns, after_ns);

    check_order(client, clock, ns);
    if (fast)
        client->attached = client->process.window_file;
    if (clock == FASTCLOCK_MONOTONIC)
        measure(fast, distance_ns);

    /* Boottime's offset is sampled, to within a call of the kernel's. */
    const int64_t bound_ns = published_bound_ns(client) + allowance_ns() +
                             (clock == FASTCLOCK_BOOTTIME) * machine.call_ns;
    if (distance_ns > bound_ns &&
        (clock == FASTCLOCK_MONOTONIC || started_ns > sim.may_lag_step_until_ns))
        broken("clock %d is %" PRId64 " ns from the kernel's, beyond the published %" PRId64, clock,
               distance_ns, bound_ns);
    /* A client that has seen a step stays off the inline read until the daemon has published it. */
    const bool awaits_step = state_of(client->process.window.gate) == VERIFYING &&
                             started_ns <= sim.may_lag_step_until_ns;
    if (!fast && !awaits_step && sim.daemon == DAEMON_RUNNING && sim.counter_is_fit &&
        started_ns > sim.may_be_slow_until_ns)
        broken("a client is on the kernel's clock for no reason");
    if (fast && !sim.counter_is_fit && sim.daemon == DAEMON_RUNNING &&
        started_ns > sim.may_be_slow_until_ns)
        broken("a client reads an unfit counter");
    return ns;
}

/* This bound has no allowance: it must hold whatever the kernel has just done. */
static void check_stated_bound(struct client *client)
{
    struct fastclock_status_info status;
    bool fast;

    const int64_t asked_ns = machine.now_ns;
    fastclock_reader_status(reader_of(client), &status);
    const int64_t before_ns = true_ns(FASTCLOCK_MONOTONIC);
    const int64_t ns = client_ns(client, FASTCLOCK_MONOTONIC, &fast);
    const int64_t distance_ns = distance_from(ns, before_ns, true_ns(FASTCLOCK_MONOTONIC));

    check_order(client, FASTCLOCK_MONOTONIC, ns);
    /* The bound is for the time of the call. Since then the two may have drifted, or an epoch
     * begun. */
    const int64_t drift_ns = allowance_ns() > 0 ? (machine.now_ns - asked_ns) / 2 : 0;
    if (fast == (status.source == FASTCLOCK_SOURCE_COUNTER) &&
        distance_ns > status.error_bound_ns + drift_ns)
        broken("monotonic is %" PRId64 " ns from the kernel's, beyond the stated %" PRId64,
               distance_ns, status.error_bound_ns);
}

int64_t checked_coarse_read(struct client *client, enum fastclock_clock clock)
{
    bool hit;
    const int64_t ns = process_coarse_ns(&client->process, clock, &hit);

    /* A stalled daemon's line stands still, until the watchdog ends it. */
    const bool may_stand =
        sim.daemon == DAEMON_STALLED || machine.now_ns <= sim.may_be_slow_until_ns;
    const bool near_step =
        clock == FASTCLOCK_REALTIME && (may_stand || machine.now_ns <= sim.may_lag_step_until_ns);
    const int64_t age_ns = true_ns(clock) - ns;
    if (ns < client->latest_coarse_ns[clock] &&
        (clock == FASTCLOCK_MONOTONIC || sim.may_go_back_until_ns == 0))
        broken("coarse clock %d went back by %" PRId64 " ns", clock,
               client->latest_coarse_ns[clock] - ns);
    if (!near_step && (age_ns < -50 * NS_PER_US || (!may_stand && age_ns > JIFFY_NS * 5 / 4)))
        broken("coarse clock %d is %" PRId64 " ns old", clock, age_ns);
    client->latest_coarse_ns[clock] = ns;
    return ns;
}

void check_everything(struct client *client)
{
    const enum fastclock_clock other =
        (enum fastclock_clock)random_between(&machine.random, FASTCLOCK_REALTIME, FASTCLOCK_TAI);

    if (client->is_displaced) {
        check_displaced(client);
        return;
    }
    /* Any clock may be the one that meets a change first. */
    if (random_between(&machine.random, 0, 3) == 0)
        checked_coarse_read(client, FASTCLOCK_MONOTONIC);
    checked_read(client, random_between(&machine.random, 0, 1) ? FASTCLOCK_MONOTONIC : other);
    checked_read(client, other);
    checked_read(client, FASTCLOCK_MONOTONIC);
    checked_coarse_read(client, other == FASTCLOCK_REALTIME ? other : FASTCLOCK_MONOTONIC);
    /* Asking refreshes a client's state, which could hide a fault; so only one of them asks. */
    if (client == &sim.clients[0])
        check_stated_bound(client);
}

void expect_reason(enum fastclock_reason reason, const char *detail)
{
    struct fastclock_status_info status;

    fastclock_reader_status(reader_of(&sim.clients[0]), &status);
    assert_string_equal(fastclock_reason_name(status.reason), fastclock_reason_name(reason));
    assert_contains(status.detail, detail);
}
