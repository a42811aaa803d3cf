/* fastclockd: start-up, the publishing thread's loop, and exit. crew.h says who does the rest. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sysexits.h>

#include "bell.h"
#include "daemon/core/commit.h"
#include "inherit.h"
#include "log.h"
#include "loop.h"
#include "service.h"
#include "steward.h"

/* Static, because the other threads run on while the process exits. */
static struct crew crew;
static struct guard guard = {.crew = &crew};
static struct steward steward = {.crew = &crew, .guard = &guard};
static struct agenda agenda;
static struct loop loop;

static void log_events(const struct keeper_events *events)
{
    const int64_t *step_ns = events->step_ns;

    if (step_ns[FASTCLOCK_REALTIME] || step_ns[FASTCLOCK_TAI] || step_ns[FASTCLOCK_BOOTTIME])
        log_event(EVENT_STEP, LOG_NOTICE,
                  "followed a step: realtime %+.9f s, TAI %+.9f s, boottime %+.9f s",
                  (double)step_ns[FASTCLOCK_REALTIME] / 1e9, (double)step_ns[FASTCLOCK_TAI] / 1e9,
                  (double)step_ns[FASTCLOCK_BOOTTIME] / 1e9);
    if (events->missed_epochs > 0)
        log_event(EVENT_MISSED, LOG_WARNING,
                  "missed %" PRIu64 " epochs; clients read the kernel's clock meanwhile",
                  events->missed_epochs);
    if (events->counter_jumped)
        log_event(EVENT_JUMP, LOG_NOTICE,
                  "the counter jumped or changed its rate (suspend or migration); recalibrating");
}

static void take_orders(void)
{
    agenda_take_orders(&agenda, &crew.orders);
    FASTCLOCK_STORE(crew.is_ticking, crew.orders.tick_ns != 0);
    FASTCLOCK_STORE(crew.is_settled, false);
    FASTCLOCK_STORE(crew.has_orders, false);
    bell_ring(crew.steward_bell);
}

static void tell_crew(int64_t due_ns, bool reload_asked)
{
    const bool has_settled = !crew.is_settled && agenda_is_settled(&agenda);
    const bool has_jumped = agenda.jumps != crew.jumps;

    FASTCLOCK_STORE(crew.due_ns, due_ns);
    FASTCLOCK_STORE(crew.last_ran_on, sched_getcpu());
    FASTCLOCK_STORE(crew.jumps, agenda.jumps);
    if (has_settled)
        FASTCLOCK_STORE(crew.is_settled, true);
    if (reload_asked)
        FASTCLOCK_STORE(crew.reload_asked, true);
    if (has_settled || has_jumped || reload_asked)
        bell_ring(crew.steward_bell);
}

static void report_on_self(struct fastclock_report *report)
{
    FASTCLOCK_STORE(report->cpu, crew.last_ran_on);
    FASTCLOCK_STORE(report->uses_io_uring, loop.uses_io_uring);
    FASTCLOCK_STORE(report->dropped_log_lines, log_dropped_lines());
}

static void publish_until_stopped(void)
{
    for (unsigned wakes = 0; !(wakes & WAKE_STOP);) {
        struct keeper_events events;

        if (FASTCLOCK_LOAD(crew.has_orders))
            take_orders();
        const int64_t due_ns = agenda_work(&agenda, wakes & WAKE_STEP, &events);
        log_events(&events);
        tell_crew(due_ns, wakes & WAKE_RELOAD);
        if (agenda.orders.segment)
            report_on_self(&agenda.orders.segment->report);
        wakes = loop_wait(&loop, due_ns - host_clock_ns(CLOCK_MONOTONIC));
    }
    agenda_take_orders(&agenda, &(struct orders){0});
}

static bool succeeded(int error)
{
    if (error != 0)
        log_error("cannot start its threads: %s (see ulimit -a)", strerror(error));
    return error == 0;
}

static int open_bells(void)
{
    crew.publisher_bell = bell_open();
    crew.steward_bell = bell_open();
    crew.guard_bell = bell_open();
    return crew.publisher_bell < 0 || crew.steward_bell < 0 || crew.guard_bell < 0 ? errno : 0;
}

static bool start(void)
{
    crew.wanted_cpu = steward.settings.cpu;
    loop_block_signals();
    placement_start(&guard.placement);
    if (!placement_pin(&guard.placement, crew.wanted_cpu))
        return false;

    const struct cpus cpus = placement_for_helpers(&guard.placement);
    if (!succeeded(log_start_writer(&cpus, &guard.helpers[0])) || !succeeded(open_bells()) ||
        !steward_open_segment(&steward) || !loop_open(&loop, crew.publisher_bell) ||
        !succeeded(guard_start(&guard, &cpus)))
        return false;
    log_event(EVENT_LIFE, LOG_INFO, "publishing %s from CPU %d, at %s priority",
              steward.options.segment_path, guard.placement.cpu, claim_priority());
    if (FASTCLOCK_HAS_COUNTER && !commit_prepare())
        log_event(EVENT_LIFE, LOG_NOTICE,
                  "rseq is refused (%s), so preemption inside a commit could set clients' time "
                  "back by their distance from the kernel",
                  strerror(errno));
    return succeeded(start_thread_on(&cpus, &guard.helpers[1], steward_run, &steward));
}

int main(int argc, char **argv)
{
    shed_inheritance();
    steward.options = options_parse(argc, argv);
    if (!options_settings(&steward.options, &steward.settings) ||
        !cpu_is_permitted(steward.settings.cpu))
        return EX_CONFIG;
    if (steward.options.check_config) {
        settings_print(&steward.settings, stdout);
        exit_after_output();
    }
    if (!start())
        return EXIT_FAILURE;
    publish_until_stopped();
    service_stopping();
    log_event(EVENT_LIFE, LOG_INFO, "stopped; clients read the kernel's clock");
    return EXIT_SUCCESS;
}
