#include "steward.h"

#include <stdlib.h>
#include <unistd.h>

#include "bell.h"
#include "log.h"
#include "service.h"

#define FILE_INTERVAL_NS NS_PER_S
/* Under systemd the directory is a mount that only a restart can make again, so the daemon gives
 * up after this many tries. Alone, it tries for ever. */
#define SUPERVISED_OPENS 8
/* A kernel that never gets past its early clocksource must not hold up the boot. */
#define READY_PATIENCE_NS (5 * NS_PER_S)

/* Returns once the publishing thread has taken them. */
static void give_orders(struct steward *steward)
{
    struct crew *crew = steward->crew;

    crew->orders = steward->orders;
    FASTCLOCK_STORE(crew->has_orders, true);
    bell_ring(crew->publisher_bell);
    while (FASTCLOCK_LOAD(crew->has_orders))
        bell_wait(crew->steward_bell, UNTIL_RUNG);
    bell_ring(crew->guard_bell);   /* the CPU or the tick may have changed */
    bell_ring(crew->steward_bell); /* the wait above may have swallowed a ring for something else */
}

static enum segment_outcome open_segment(struct steward *steward)
{
    const uint32_t capacity = settings_history_capacity(&steward->settings);
    const enum segment_outcome outcome =
        segment_open(&steward->file, steward->options.segment_path, capacity, steward->legacy);
    struct fastclock_segment *segment = steward->file.segment;

    if (outcome != SEGMENT_OPENED)
        return outcome;
    if (segment->report.started_ns != 0)
        log_event(EVENT_RESTART, LOG_INFO, "carrying on from a daemon that %s",
                  segment->report.pid ? "died" : "was stopped");
    free(steward->legacy);
    steward->legacy = NULL;
    guard_set_segment(segment);
    steward->orders.segment = segment;
    steward->orders.history_capacity = capacity;
    return outcome;
}

bool steward_open_segment(struct steward *steward)
{
    return open_segment(steward) == SEGMENT_OPENED;
}

static void close_segment(struct steward *steward)
{
    steward->orders.segment = NULL;
    give_orders(steward);
    guard_set_segment(NULL);
    /* A copy, so that the old file's space is free for the new one. */
    steward->legacy = segment_copy(&steward->file);
    segment_close(&steward->file);
}

static void keep_file_in_place(struct steward *steward, int64_t now_ns)
{
    if (steward->orders.segment) {
        if (now_ns < steward->file_due_ns)
            return;
        steward->file_due_ns = now_ns + FILE_INTERVAL_NS;
        if (segment_is_in_place(&steward->file)) {
            segment_keep_locks(&steward->file);
            return;
        }
        log_event(EVENT_SEGMENT, LOG_WARNING, "%s was deleted or damaged; making it again",
                  steward->options.segment_path);
        close_segment(steward);
        steward->failed_opens = 0;
    }

    const enum segment_outcome outcome = open_segment(steward);
    if (outcome == SEGMENT_OPENED)
        give_orders(steward);
    else if (outcome == SEGMENT_TAKEN ||
             (service_is_supervised() && ++steward->failed_opens == SUPERVISED_OPENS))
        exit(EXIT_FAILURE);
}

static void warn_if_tick_is_refused(const struct steward *steward)
{
    if (steward->settings.coarse_interval_ns != 0 && steward->guard->tick_owner == 0)
        log_event(EVENT_LIFE, LOG_WARNING,
                  "not ticking: set_robust_list is refused (%s), so the coarse clocks would freeze "
                  "if the daemon died; they stay the kernel's",
                  strerror(steward->guard->owner_error));
}

static bool reload(struct steward *steward)
{
    struct settings fresh;

    if (!options_settings(&steward->options, &fresh) || !cpu_is_permitted(fresh.cpu) ||
        (steward->orders.segment &&
         !segment_make_room(&steward->file, settings_history_capacity(&fresh)))) {
        log_error("not reloaded; the running settings stand");
        return false;
    }
    steward->settings = fresh;
    steward->orders.history_capacity = settings_history_capacity(&fresh);
    steward->file_due_ns = 0;
    if (!steward->orders.fitness.usable)
        steward->judge.cores_compared = false; /* skewed cores get a new trial */
    FASTCLOCK_STORE(steward->crew->wanted_cpu, fresh.cpu);
    warn_if_tick_is_refused(steward);
    log_event(EVENT_LIFE, LOG_INFO, "reloaded");
    return true;
}

static void log_verdict(const struct steward *steward)
{
    const struct fitness *fitness = &steward->orders.fitness;

    log_event(EVENT_VERDICT, fitness->usable ? LOG_INFO : LOG_WARNING, "%s: %s",
              fitness->usable ? "using the counter" : "not using the counter", fitness->reason);
    if (steward->judge.cores.unanswered > 0)
        log_event(EVENT_CPU, LOG_NOTICE, "%d CPUs were too busy to have their counters compared",
                  steward->judge.cores.unanswered);
}

static void order_settings(struct steward *steward)
{
    const struct settings *settings = &steward->settings;

    steward->orders.longest_epoch_ns = settings->epoch_ns;
    steward->orders.tick_ns = settings->coarse_interval_ns;
    steward->orders.truth =
        (struct truth_settings){(double)settings->max_drift_ppb / 1e9, settings->source_error_ns};
}

static void judge(struct steward *steward, bool reloaded)
{
    struct orders *orders = &steward->orders;
    const struct fitness before = orders->fitness;
    const uint64_t jumps = FASTCLOCK_LOAD(steward->crew->jumps);

    order_settings(steward);
    if (judge_host(&steward->judge, steward->settings.policy, jumps, orders) || reloaded)
        give_orders(steward);
    if (strcmp(orders->fitness.reason, before.reason) != 0)
        log_verdict(steward);
}

void *steward_run(void *argument)
{
    struct steward *steward = argument;
    struct crew *crew = steward->crew;

    take_ordinary_priority();
    warn_if_tick_is_refused(steward);
    steward->started_ns = host_clock_ns(CLOCK_MONOTONIC);
    steward->orders.pid = getpid();
    steward->orders.tick_owner = steward->guard->tick_owner;
    steward->orders.fitness = fitness_pending();
    order_settings(steward);
    give_orders(steward);
    for (;;) {
        const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC);

        judge(steward,
              __atomic_exchange_n(&crew->reload_asked, false, __ATOMIC_ACQ_REL) && reload(steward));
        keep_file_in_place(steward, now_ns);
        if (FASTCLOCK_LOAD(crew->is_settled) ||
            (steward->orders.fitness.verdict == FASTCLOCK_VERDICT_PENDING &&
             now_ns > steward->started_ns + READY_PATIENCE_NS))
            service_report(&steward->orders.fitness);
        bell_wait(crew->steward_bell, JUDGE_INTERVAL_NS);
    }
    return NULL;
}
