#include "sim.h"

#include <math.h>

#include "daemon/core/publisher.h"
#include "ptp.h"
#include "time_daemons.h"

#define HISTORY_CAPACITY 8192
#define DAEMON_THREAD 42
#define WAKE_LATENCY_NS (60 * NS_PER_US)

struct sim sim;

int64_t epochs(double count)
{
    const double most_cycles = (double)sim.setup.epoch_ns * (double)machine.counter_hz / 1e9;

    const double epoch_ns = exp2(floor(log2(most_cycles))) * 1e9 / (double)machine.counter_hz;

    return (int64_t)(count * fmax(epoch_ns, (double)sim.epoch_before_migration_ns));
}

static void extend(int64_t *until_ns, int64_t by_ns)
{
    *until_ns = later_of(*until_ns, machine.now_ns + by_ns);
}

static void allow_distance(int64_t distance_ns, int64_t for_ns)
{
    if (machine.now_ns > sim.allowance_until_ns)
        sim.allowance_ns = 0;
    sim.allowance_ns += distance_ns;
    extend(&sim.allowance_until_ns, for_ns);
}

void forget_measurements(void)
{
    sim.reads = sim.fast_reads = sim.reads_beyond_steady = sim.worst_ns = 0;
    sim.last_beyond_steady_ns = sim.last_slow_ns = machine.now_ns;
}

void restart_client(struct client *client)
{
    *client = (struct client){0};
    process_start(&client->process);
    extend(&sim.may_be_slow_until_ns, epochs(2));
}

void fork_client(struct client *parent, struct client *child)
{
    *child = *parent;
    process_fork(&parent->process, &child->process);
}

void boot(struct setup setup)
{
    setup.counter_hz = setup.counter_hz ? setup.counter_hz : 2600000000;
    setup.uptime_ns = setup.uptime_ns ? setup.uptime_ns : NS_PER_DAY;
    setup.counter =
        setup.counter ? setup.counter : (uint64_t)(setup.uptime_ns / NS_PER_S * setup.counter_hz);
    setup.epoch_ns = setup.epoch_ns ? setup.epoch_ns : 16 * NS_PER_MS;
    machine_reset(setup.counter_hz, setup.counter, setup.uptime_ns, setup.realtime_ns,
                  setup.seed + 1);
    sim = (struct sim){.setup = setup, .counter_is_fit = setup.policy != POLICY_OFF};
    model = (struct time_daemon_model){0};
    ptp = (struct ptp_model){0};
    sim.read_gap_ns = epochs(0.04);
    for (int i = 0; i < CLIENTS; i++)
        restart_client(&sim.clients[i]);
}

void boot_and_settle(struct setup setup)
{
    boot(setup);
    start_daemon();
    run_for(ATTACH_INTERVAL_NS * 2 + epochs(SERVO_SAMPLES));
    forget_measurements();
}

/* A step that the daemon has not followed yet now waits for its slots to run out. */
static void expect_slots_to_run_out(void)
{
    if (machine.now_ns <= sim.may_lag_step_until_ns)
        extend(&sim.may_lag_step_until_ns, epochs(2.2));
    if (machine.now_ns <= sim.may_go_back_until_ns)
        extend(&sim.may_go_back_until_ns, epochs(2.2));
}

/* The housekeeping's part, which takes no simulated time. */
static void check_and_send_parameters(bool reloaded)
{
    sim.parameters.longest_epoch_ns = sim.setup.epoch_ns;
    sim.parameters.utc = (struct utc_settings){
        sim.setup.max_drift > 0 ? sim.setup.max_drift : 15e-6, sim.setup.source_error_ns};
    sim.parameters.utc_is_off = sim.setup.time_source == FASTCLOCK_TIME_SOURCE_OFF;
    sim.parameters.disruption_marker = sim.setup.has_vmclock ? &machine.disruption_marker : NULL;
    sim.parameters.may_be_paused =
        sim.setup.has_rtc || sim.setup.has_kvm_clock || sim.setup.has_no_witness;
    sim.parameters.trusts_first_bound = !sim.setup.doubts_first_bound;
    sim.parameters.tick_ns = sim.setup.coarse_interval_ns;
    if (counter_check_run(&sim.counter_check, sim.setup.policy, sim.mailbox.jumps,
                          &sim.parameters) ||
        reloaded) {
        sim.mailbox.parameters = sim.parameters;
        sim.mailbox.has_parameters = true;
        sim.due_ns = 0;
    }
    sim.check_due_ns = true_ns(FASTCLOCK_MONOTONIC) + COUNTER_CHECK_INTERVAL_NS;
}

/* The part of guest_watch.c. */
static void watch_if_due(void)
{
    const int64_t raw_ns = true_raw_ns(), step_ns = sim.setup.has_kvm_clock ? 0 : NS_PER_S;
    const int64_t clock_ns = machine.now_ns + machine.rtc_offset_ns;

    if (!(sim.setup.has_rtc || sim.setup.has_kvm_clock) || raw_ns < sim.watch_due_ns)
        return;
    pause_watch_take(&sim.watch, &(struct witness_reading){
                                     raw_ns - 20 * NS_PER_US, raw_ns,
                                     step_ns ? clock_ns / step_ns * step_ns : clock_ns, step_ns,
                                     sim.kernel_sets_rtc, true_ns(FASTCLOCK_REALTIME) - raw_ns});
    sim.watch_due_ns = (step_ns ? pause_watch_due_ns(&sim.watch, raw_ns) : raw_ns + NS_PER_S / 2) +
                       random_between(&machine.random, 0, sim.watch_lateness_ns);
    sim.mailbox.watch = sim.watch;
    sim.mailbox.has_watch = true;
}

/* The source thread's part. */
static void ask_if_due(void)
{
    if (true_ns(FASTCLOCK_MONOTONIC) < sim.source_due_ns || sim.mailbox.has_report)
        return;

    struct source_settings settings = sim.setup.ptp;
    settings.wanted = sim.setup.time_source;
    sim.is_asking = true;
    if (sim.source_due_ns == 0)
        sources_configure(&sim.sources, &settings);
    const int64_t wait_ns = sources_report(&sim.sources, &sim.mailbox.reports);
    sim.is_asking = false;
    sim.mailbox.has_report = true;
    sim.source_due_ns = true_ns(FASTCLOCK_MONOTONIC) + wait_ns;
}

void reload_daemon(void)
{
    sim.source_due_ns = 0;
    check_and_send_parameters(true);
}

/* Clients look for a new segment only so often, and leave the old one when its slots have ended. */
static void create_segment(void)
{
    machine_create_segment(HISTORY_CAPACITY);
    extend(&sim.may_be_slow_until_ns, 2 * ATTACH_INTERVAL_NS + epochs(5));
    sim.latest_ns = 0;
}

static void open_segment(void)
{
    sim.parameters.segment = machine.segment;
    sim.parameters.first_capacity = machine.segment->timeline.history_capacity;
    memcpy(sim.parameters.boot_id, machine.segment->boot_id, sizeof sim.parameters.boot_id);
}

void delete_segment(void)
{
    const struct fastclock_segment *old = machine.segment;

    /* Until its slots have ended, a step reaches nobody who still reads them. */
    extend(&sim.orphaned_until_ns, epochs(2.2) + sim.setup.coarse_interval_ns);
    expect_slots_to_run_out();
    machine.segment = NULL;
    /* A client looks for another segment once the daemon has left its own, or has been silent. */
    if (sim.daemon == DAEMON_DEAD) {
        extend(&sim.may_be_slow_until_ns, NS_PER_S + 2 * ATTACH_INTERVAL_NS + epochs(5));
        return;
    }
    sim.parameters.segment = NULL;
    reload_daemon();
    wake_daemon();
    create_segment();
    publisher_inherit(machine.segment, old);
    open_segment();
    reload_daemon();
}

void zero_segment(void)
{
    memset(machine.segment, 0, 2 * sizeof *machine.segment);
    wake_daemon();
    assert_true(sim.mailbox.header_is_damaged);
    sim.mailbox.header_is_damaged = false;
    create_segment();
    open_segment();
    reload_daemon();
}

void start_daemon(void)
{
    if (!machine.segment)
        create_segment();
    sim.mailbox = (struct mailbox){0};
    sim.main_loop = (struct main_loop){0};
    sim.sources = (struct sources){0};
    sim.source_due_ns = 0;
    sim.counter_check = (struct counter_check){0};
    sim.parameters = (struct parameters){.pid = DAEMON_THREAD, .tick_owner = DAEMON_THREAD};
    open_segment();
    sim.watch = utc_saved_watch(machine.segment);
    sim.watch_due_ns = 0;
    watch_if_due();
    check_and_send_parameters(true);
    continue_daemon();
}

static void halt_daemon(enum daemon_state state)
{
    expect_slots_to_run_out();
    sim.daemon = state;
}

void stall_daemon(void)
{
    halt_daemon(DAEMON_STALLED);
}

void continue_daemon(void)
{
    sim.daemon = DAEMON_RUNNING;
    extend(&sim.may_be_slow_until_ns, epochs(3));
}

void kill_daemon(void)
{
    halt_daemon(DAEMON_DEAD);
    if (machine.segment && machine.segment->coarse.owner)
        machine.segment->coarse.owner = UINT64_C(1) << 30; /* FUTEX_OWNER_DIED */
}

void wake_daemon(void)
{
    const struct wake_info wake = {.stepped = machine.stepped};

    machine.stepped = false;
    const struct iteration iteration = main_loop_iterate(&sim.main_loop, &sim.mailbox, &wake);
    sim.due_ns = iteration.due_ns;
    if (iteration.utc_events.pause.kind)
        sim.last_pause = iteration.utc_events.pause;
    if (iteration.wakes_housekeeping || true_ns(FASTCLOCK_MONOTONIC) >= sim.check_due_ns)
        check_and_send_parameters(false);
}

static int64_t next_wake_ns(void)
{
    if (sim.daemon != DAEMON_RUNNING)
        return INT64_MAX;

    int64_t sleep_ns =
        machine.stepped ? 0
                        : earlier_of(sim.due_ns, sim.check_due_ns) - true_ns(FASTCLOCK_MONOTONIC);
    if (sim.watch_due_ns != 0)
        sleep_ns = earlier_of(sleep_ns, sim.watch_due_ns - true_raw_ns());
    return machine.now_ns +
           (int64_t)((double)later_of(sleep_ns, 0) / (1 + machine.rate_ppm * 1e-6)) +
           random_between(&machine.random, 2, WAKE_LATENCY_NS);
}

/* Half the reads come at the turn of an epoch, or straight after the last, where faults hide. */
static int64_t next_read_ns(void)
{
    if (sim.checks_only_true_time)
        return INT64_MAX;

    const int64_t usual_ns = random_between(&machine.random, 0, 4 * sim.read_gap_ns);
    const int64_t choice = random_between(&machine.random, 0, 3);

    for (int i = 0; choice == 0 && machine.segment && i < FASTCLOCK_RING_SLOTS; i++) {
        const struct fastclock_slot *slot = &machine.segment->ring[i];
        const uint64_t edge = true_counter() < slot->cycle_last ? slot->cycle_last : slot->sequence;
        const double until_ns = (double)(edge - true_counter()) * 1e9 / (double)machine.counter_hz;
        if (until_ns < (double)usual_ns * 4)
            return machine.now_ns +
                   later_of((int64_t)until_ns - random_between(&machine.random, 0, 900), 0);
    }
    return machine.now_ns + (choice == 1 ? 0 : usual_ns);
}

void run_for(int64_t duration_ns)
{
    const int64_t end_ns = machine.now_ns + duration_ns;
    int64_t wake_ns = next_wake_ns(), read_ns = next_read_ns();

    while (earlier_of(wake_ns, read_ns) < end_ns) {
        machine.now_ns = later_of(machine.now_ns, earlier_of(wake_ns, read_ns));
        if (wake_ns <= read_ns) {
            watch_if_due();
            wake_daemon();
            ask_if_due();
            wake_ns = next_wake_ns();
        } else {
            for (int burst = 0; burst < CLIENTS; burst++)
                check_everything(&sim.clients[random_between(&machine.random, 0, CLIENTS - 1)]);
            read_ns = next_read_ns();
        }
    }
    machine.now_ns = later_of(machine.now_ns, end_ns);
}

void change_rate(double ppm)
{
    const double change_ppm = fabs(ppm - machine.rate_ppm);

    allow_distance((int64_t)((double)epochs(3) * change_ppm * 1e-6),
                   epochs(change_ppm < 50 ? 25 : 5));
    machine_set_rate(ppm);
}

/* A running daemon follows a step as soon as it wakes. Otherwise its slots must run out. */
static void expect_step(int64_t by_ns, int64_t wake_within_ns)
{
    const int64_t lag_ns = sim.daemon == DAEMON_RUNNING && machine.now_ns > sim.orphaned_until_ns
                               ? wake_within_ns
                               : epochs(2.2) + sim.setup.coarse_interval_ns;

    extend(&sim.may_lag_step_until_ns, lag_ns);
    if (by_ns < 0)
        extend(&sim.may_go_back_until_ns, lag_ns);
    /* A stated limit: a step back can hide a restore that froze a client for about as long. */
    for (struct client *client = sim.clients; client < sim.clients + CLIENTS; client++)
        client->may_go_back |=
            client->was_restored && !client->first_settled_read_ns && by_ns < 0 &&
            llabs(by_ns - client->process.namespace_ns[FASTCLOCK_MONOTONIC]) < NS_PER_S;
}

void step_realtime(int64_t by_ns)
{
    machine_step(FASTCLOCK_REALTIME, by_ns);
    machine_step(FASTCLOCK_TAI, by_ns);
    expect_step(by_ns, 2 * WAKE_LATENCY_NS);
}

void leap_second(int direction)
{
    machine_step(FASTCLOCK_REALTIME, -direction * NS_PER_S);
    expect_step(-direction * NS_PER_S, 2 * WAKE_LATENCY_NS);
}

void set_tai_offset(int64_t seconds)
{
    const int64_t by_ns = machine.offset_ns[FASTCLOCK_REALTIME] + seconds * NS_PER_S -
                          machine.offset_ns[FASTCLOCK_TAI];

    machine_step(FASTCLOCK_TAI, by_ns);
    expect_step(by_ns, epochs(2.2));
}

/* Readers wait at the end of the last slot, up to two epochs ahead, for the kernel to get there. */
static void expect_clamp(void)
{
    extend(&sim.clamped_until_ns, epochs(2.5));
    extend(&sim.may_be_slow_until_ns, epochs(4));
    allow_distance(epochs(0.5), epochs(6));
}

void suspend(int64_t for_ns, bool counter_resets)
{
    /* Neither clients nor the daemon get on with anything meanwhile. */
    sim.may_be_slow_until_ns += sim.may_be_slow_until_ns >= machine.now_ns ? for_ns : 0;
    machine_suspend(for_ns);
    if (counter_resets)
        machine_set_counter((uint64_t)machine.counter_hz / 2, machine.counter_hz);
    expect_clamp();
}

void migrate(int64_t jump_ns, int64_t counter_hz)
{
    const double change = fabs((double)counter_hz / (double)machine.counter_hz - 1);

    /* A jump that lands within the published slots is seen only by the daemon. */
    if (llabs(jump_ns) < epochs(2.1))
        allow_distance(llabs(jump_ns) + (int64_t)((double)epochs(2.1) * change), epochs(6));
    sim.epoch_before_migration_ns = epochs(1);
    machine_set_counter(true_counter() +
                            (uint64_t)(int64_t)((double)jump_ns * (double)machine.counter_hz / 1e9),
                        counter_hz);
    expect_clamp();
}

void set_counter_fit(bool fit)
{
    sim.counter_is_fit = fit;
    extend(&sim.may_be_slow_until_ns, COUNTER_CHECK_INTERVAL_NS + epochs(4));
}
