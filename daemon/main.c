/* fastclockd: start-up, the main loop, reload and exit. */
#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

#include "cpu.h"
#include "keeper.h"
#include "loop.h"
#include "options.h"
#include "segment.h"
#include "service.h"
#include "ticker.h"

#define CHORES_INTERVAL_NS NS_PER_S

struct daemon {
    struct options options;
    struct settings settings;
    struct placement placement;
    struct segment_file file;
    struct loop loop;
    struct keeper keeper;
    pid_t pid;
    int64_t keeper_due_ns;
    int64_t tick_due_ns;
    int64_t chores_due_ns;
};

static bool open_segment(struct daemon *daemon)
{
    const struct settings *settings = &daemon->settings;

    if (!segment_open(&daemon->file, daemon->options.segment_path,
                      settings_history_capacity(settings)))
        return false;

    struct fastclock_segment *segment = daemon->file.segment;
    if (segment->report.started_ns != 0)
        log_event(EVENT_RESTART, LOG_INFO, "carrying on from a daemon that %s",
                  segment->report.pid ? "died" : "was stopped");
    ticker_stop(segment);
    keeper_start(&daemon->keeper, segment, settings->policy, settings->epoch_ns);
    FASTCLOCK_STORE(segment->report.pid, daemon->pid);
    daemon->keeper_due_ns = 0;
    return true;
}

/* The slots stay: they are good until they end, and a successor continues from them. */
static void close_segment(struct daemon *daemon)
{
    ticker_stop(daemon->file.segment);
    FASTCLOCK_STORE(daemon->file.segment->report.pid, 0);
    segment_close(&daemon->file);
}

static void reload(struct daemon *daemon)
{
    struct settings fresh;

    if (!options_settings(&daemon->options, &fresh) ||
        !placement_allows(&daemon->placement, fresh.cpu) ||
        !segment_reserve_history(&daemon->file, settings_history_capacity(&fresh)) ||
        !placement_pin(&daemon->placement, fresh.cpu)) {
        log_error("not reloaded; the running settings stand");
        return;
    }
    daemon->settings = fresh;
    keeper_configure(&daemon->keeper, fresh.policy, fresh.epoch_ns);
    if (fresh.coarse_interval_ns == 0)
        ticker_stop(daemon->file.segment);
    daemon->keeper_due_ns = daemon->tick_due_ns = daemon->chores_due_ns = 0;
    log_event(EVENT_LIFE, LOG_INFO, "reloaded");
}

static bool do_chores(struct daemon *daemon)
{
    placement_keep(&daemon->placement);
    if (!segment_is_in_place(&daemon->file)) {
        log_event(EVENT_SEGMENT, LOG_WARNING, "%s was deleted or damaged; making it again",
                  daemon->options.segment_path);
        close_segment(daemon);
        if (!open_segment(daemon))
            return false;
    }
    FASTCLOCK_STORE(daemon->file.segment->report.cpu, daemon->placement.cpu);
    FASTCLOCK_STORE(daemon->file.segment->report.uses_io_uring, daemon->loop.uses_io_uring);
    return true;
}

static void tick(struct daemon *daemon, int64_t now_ns)
{
    const int64_t interval_ns = daemon->settings.coarse_interval_ns;

    if (interval_ns == 0 || !FASTCLOCK_HAS_COUNTER) {
        daemon->tick_due_ns = INT64_MAX;
        return;
    }
    if (daemon->keeper.has_offsets)
        ticker_tick(daemon->file.segment, interval_ns, (uint32_t)daemon->pid);
    daemon->tick_due_ns = now_ns - now_ns % interval_ns + interval_ns;
}

/* Everything that is due. The slot and the tick come before anything that may block. */
static bool work(struct daemon *daemon, bool stepped)
{
    const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC);
    struct keeper_events events = {0};

    if (stepped || now_ns >= daemon->keeper_due_ns)
        daemon->keeper_due_ns = keeper_wake(&daemon->keeper, &events);
    if (stepped || now_ns >= daemon->tick_due_ns)
        tick(daemon, now_ns);
    log_keeper_events(&daemon->keeper, &events);
    if (now_ns >= daemon->chores_due_ns) {
        if (!do_chores(daemon))
            return false;
        daemon->chores_due_ns = now_ns + CHORES_INTERVAL_NS;
    }
    service_report(&daemon->keeper);
    service_feed_watchdog();
    return true;
}

static int run(struct daemon *daemon)
{
    unsigned wakes = 0;

    while (!(wakes & WAKE_STOP)) {
        if (wakes & WAKE_RELOAD)
            reload(daemon);
        if (!work(daemon, wakes & WAKE_STEP))
            return EXIT_FAILURE;
        wakes = loop_wait(&daemon->loop, earlier_of(daemon->keeper_due_ns, daemon->tick_due_ns) -
                                             host_clock_ns(CLOCK_MONOTONIC));
    }
    service_stopping();
    close_segment(daemon);
    loop_close(&daemon->loop);
    log_event(EVENT_LIFE, LOG_INFO, "stopped; clients read the kernel's clock");
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static struct daemon daemon;

    daemon.pid = getpid();
    daemon.options = options_parse(argc, argv);
    placement_start(&daemon.placement);
    if (!options_settings(&daemon.options, &daemon.settings) ||
        !placement_allows(&daemon.placement, daemon.settings.cpu))
        return EX_CONFIG;
    if (daemon.options.check_config) {
        settings_print(&daemon.settings, stdout);
        return EXIT_SUCCESS;
    }

    if (!placement_pin(&daemon.placement, daemon.settings.cpu) || !open_segment(&daemon) ||
        !loop_open(&daemon.loop))
        return EXIT_FAILURE;
    log_event(EVENT_LIFE, LOG_INFO, "publishing %s from CPU %d, at %s priority",
              daemon.options.segment_path, daemon.placement.cpu, claim_priority());
    return run(&daemon);
}
