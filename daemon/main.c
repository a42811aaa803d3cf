/* fastclockd: start-up, the publishing thread's loop, and exit. crew.h says who does the rest. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sysexits.h>

#include "bell.h"
#include "daemon/core/commit.h"
#include "daemon/core/turn.h"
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

static void publish_until_stopped(void)
{
    for (unsigned wakes = 0; !(wakes & WAKE_STOP);) {
        const struct waking waking = {
            .stepped = wakes & WAKE_STEP,
            .reload_asked = wakes & WAKE_RELOAD,
            .cpu = sched_getcpu(),
            .uses_io_uring = loop.uses_io_uring,
            .dropped_log_lines = log_dropped_lines(),
        };
        const struct turn turn = take_turn(&agenda, &crew, &waking);

        log_events(&turn.events);
        if (turn.has_news_for_steward)
            bell_ring(crew.steward_bell);
        wakes = loop_wait(&loop, turn.due_ns - host_clock_ns(CLOCK_MONOTONIC));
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
