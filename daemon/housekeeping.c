#include "housekeeping.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/system/log.h"
#include "daemon/system/scheduling.h"
#include "daemon/system/service.h"
#include "daemon/system/wait.h"
#include "daemon/utc/hypervisor.h"
#include "daemon/utc/tracker.h"
#include "host/proc.h"

/* With the wait between rounds, a change to the file is seen within a second. */
#define FILE_INTERVAL_NS (700 * NS_PER_MS)
#define QUOTA_BLAMED_NS (60 * NS_PER_S)
/* MaxDrift=auto. The first is what NTP assumes. An unseen migration puts a guest on another
 * oscillator, typically within 50 ppm of the last. */
#define USUAL_DRIFT 15e-6
#define UNWATCHED_GUESTS_DRIFT 100e-6
/* Under systemd the directory is a mount that only a restart can make again, so the daemon gives
 * up after this many tries. Alone, it tries for ever. */
#define SUPERVISED_OPENS 8
/* A kernel that never gets past its early clocksource must not hold up the boot. */
#define READY_TIMEOUT_NS (5 * NS_PER_S)

/* Returns once the main thread has taken them. */
static void send_parameters(struct housekeeping *housekeeping)
{
    struct mailbox *mailbox = housekeeping->mailbox;

    mailbox->parameters = housekeeping->parameters;
    FASTCLOCK_STORE(mailbox->has_parameters, true);
    wakeup_send(mailbox->main_wakeup);
    while (FASTCLOCK_LOAD(mailbox->has_parameters))
        wakeup_wait(mailbox->housekeeping_wakeup, NO_TIMEOUT);
    wakeup_send(mailbox->watchdog_wakeup); /* the CPU or the tick may have changed */
    /* The wait above may have used up a wake-up that was sent for another reason. */
    wakeup_send(mailbox->housekeeping_wakeup);
}

static enum segment_outcome open_segment(struct housekeeping *housekeeping)
{
    const enum segment_outcome outcome =
        segment_open(&housekeeping->file, housekeeping->options.segment_path,
                     settings_history_capacity(&housekeeping->settings), housekeeping->predecessor);
    struct fastclock_segment *segment = housekeeping->file.segment;

    if (outcome != SEGMENT_OPENED)
        return outcome;
    if (segment->report.started_ns != 0)
        log_event(EVENT_RESTART, LOG_INFO, "carrying on from a daemon that %s",
                  segment->report.pid ? "died" : "was stopped");
    free(housekeeping->predecessor);
    housekeeping->predecessor = NULL;
    watchdog_set_segment(segment);
    housekeeping->parameters.segment = segment;
    memcpy(housekeeping->parameters.boot_id, housekeeping->file.boot_id,
           sizeof housekeeping->file.boot_id);
    housekeeping->parameters.first_capacity = housekeeping->file.first_capacity;
    housekeeping->parameters.history_capacity = housekeeping->file.capacity;
    return outcome;
}

bool housekeeping_open_segment(struct housekeeping *housekeeping)
{
    return open_segment(housekeeping) == SEGMENT_OPENED;
}

/* Whoever could write the old file may still have it open, so it is never mended in place. */
static void discard_segment(struct housekeeping *housekeeping)
{
    housekeeping->parameters.segment = NULL;
    send_parameters(housekeeping);
    watchdog_set_segment(NULL);
    /* A copy, so that the old file's space is free for the new one. */
    if (!__atomic_exchange_n(&housekeeping->mailbox->header_is_damaged, false, __ATOMIC_ACQ_REL))
        housekeeping->predecessor = segment_copy(&housekeeping->file);
    segment_discard(&housekeeping->file);
}

static void keep_file_in_place(struct housekeeping *housekeeping, int64_t now_ns)
{
    if (housekeeping->parameters.segment) {
        const bool is_damaged = FASTCLOCK_LOAD(housekeeping->mailbox->header_is_damaged);
        char text[64];

        if (now_ns < housekeeping->file_due_ns && !is_damaged)
            return;
        housekeeping->file_due_ns = now_ns + FILE_INTERVAL_NS;

        const char *change = segment_change(&housekeeping->file, text, sizeof text);
        if (!change && !is_damaged) {
            segment_keep_locks(&housekeeping->file);
            return;
        }
        log_event(EVENT_SEGMENT, LOG_WARNING, "%s %s; making it again",
                  housekeeping->options.segment_path, change ? change : "was overwritten");
        discard_segment(housekeeping);
        housekeeping->failed_opens = 0;
    }

    const enum segment_outcome outcome = open_segment(housekeeping);
    if (outcome == SEGMENT_OPENED)
        send_parameters(housekeeping);
    else if (outcome == SEGMENT_TAKEN ||
             (service_is_supervised() && ++housekeeping->failed_opens == SUPERVISED_OPENS))
        exit(EXIT_FAILURE);
}

static void warn_if_tick_is_refused(const struct housekeeping *housekeeping)
{
    if (housekeeping->settings.coarse_interval_ns != 0 && housekeeping->watchdog->tick_owner == 0)
        log_event(EVENT_LIFE, LOG_WARNING,
                  "not ticking: set_robust_list is refused (%s), so the coarse clocks would freeze "
                  "if the daemon died; they stay the kernel's",
                  strerror(housekeeping->watchdog->owner_error));
}

static bool reload(struct housekeeping *housekeeping)
{
    struct settings fresh;

    if (!options_settings(&housekeeping->options, &fresh) || !cpu_is_permitted(fresh.cpu) ||
        (housekeeping->parameters.segment &&
         !segment_make_room(&housekeeping->file, settings_history_capacity(&fresh)))) {
        log_error("not reloaded; the running settings stand");
        return false;
    }
    housekeeping->settings = fresh;
    housekeeping->parameters.history_capacity = housekeeping->file.capacity;
    housekeeping->file_due_ns = 0;
    if (!housekeeping->parameters.fitness.usable)
        housekeeping->counter_check.cores_compared = false; /* so that they are compared again */
    FASTCLOCK_STORE(housekeeping->mailbox->wanted_cpu, fresh.cpu);
    warn_if_tick_is_refused(housekeeping);
    log_event(EVENT_LIFE, LOG_INFO, "reloaded");
    return true;
}

static void log_verdict(const struct housekeeping *housekeeping)
{
    const struct fitness *fitness = &housekeeping->parameters.fitness;

    log_event(EVENT_VERDICT, fitness->usable ? LOG_INFO : LOG_WARNING, "%s: %s",
              fitness->usable ? "using the counter" : "not using the counter", fitness->reason);
    if (housekeeping->counter_check.cores.unanswered > 0)
        log_event(EVENT_CPU, LOG_NOTICE, "%d CPUs were too busy to have their counters compared",
                  housekeeping->counter_check.cores.unanswered);
    if (housekeeping->counter_check.cores.forbidden > 0)
        log_event(EVENT_CPU, LOG_WARNING,
                  "%d CPUs go unchecked, since they are outside its cpuset; run 'fastclockctl "
                  "check' once on the host",
                  housekeeping->counter_check.cores.forbidden);
}

static bool is_utc_off(const struct housekeeping *housekeeping)
{
    return housekeeping->settings.sources.wanted == FASTCLOCK_TIME_SOURCE_OFF;
}

static void copy_settings(struct housekeeping *housekeeping)
{
    const struct settings *settings = &housekeeping->settings;
    const double auto_drift = housekeeping->is_guest && !housekeeping->parameters.disruption_marker
                                  ? UNWATCHED_GUESTS_DRIFT
                                  : USUAL_DRIFT;

    housekeeping->parameters.longest_epoch_ns = settings->epoch_ns;
    housekeeping->parameters.tick_ns = settings->coarse_interval_ns;
    housekeeping->parameters.utc = (struct utc_settings){
        settings->max_drift_ppb == DRIFT_AUTO ? auto_drift : (double)settings->max_drift_ppb / 1e9,
        settings->source_error_ns};
    housekeeping->parameters.utc_is_off = is_utc_off(housekeeping);
    housekeeping->parameters.may_be_paused =
        housekeeping->is_guest && !settings->guest_never_pauses && !is_utc_off(housekeeping);
    /* Tests set this, since they cannot wait five minutes for their stand-in's bound. */
    housekeeping->parameters.trusts_first_bound =
        secure_getenv("FASTCLOCK_TRUST_FIRST_BOUND") != NULL;
}

/* Returns whether it has just found one. The search has no end, since udev can load the driver, or
 * open the device to the daemon, at any time. */
static bool look_for_vmclock(struct housekeeping *housekeeping)
{
    if (housekeeping->parameters.disruption_marker || is_utc_off(housekeeping))
        return false;

    const int error = map_disruption_marker(&housekeeping->parameters.disruption_marker);
    if (error == 0)
        log_event(EVENT_UTC, LOG_INFO, "watching VMClock for restores and migrations");
    else if (error != ENOENT && error != housekeeping->vmclock_error)
        log_event(EVENT_UTC, LOG_NOTICE,
                  "cannot read " VMCLOCK_PATH " (%s); until it can, only the RTC shows a restore",
                  strerror(error));
    housekeeping->vmclock_error = error;
    return error == 0;
}

/* After the main thread has the new settings, so that it takes the next report under them. */
static void configure_source_thread(const struct housekeeping *housekeeping)
{
    struct mailbox *mailbox = housekeeping->mailbox;
    struct source_settings *settings = malloc(sizeof *settings);

    if (!settings) {
        log_error("out of memory");
        exit(EXIT_FAILURE);
    }
    *settings = housekeeping->settings.sources;
    free(__atomic_exchange_n(&mailbox->source_settings, settings, __ATOMIC_ACQ_REL));
    wakeup_send(mailbox->source_wakeup);
}

/* Waits for the next round, or for a wake-up. A guest's RTC must be read at exact moments
 * meanwhile. */
static void rest(struct housekeeping *housekeeping)
{
    const int64_t end_ns = host_clock_ns(CLOCK_MONOTONIC) + COUNTER_CHECK_INTERVAL_NS;
    struct mailbox *mailbox = housekeeping->mailbox;

    for (int64_t left_ns = COUNTER_CHECK_INTERVAL_NS; left_ns > 0;
         left_ns = end_ns - host_clock_ns(CLOCK_MONOTONIC)) {
        if (housekeeping->parameters.may_be_paused)
            left_ns = earlier_of(left_ns, guest_watch_run(&housekeeping->guest_watch, mailbox));
        if (wakeup_wait(mailbox->housekeeping_wakeup, left_ns))
            return;
    }
}

static void look_for_cause_of_lateness(struct housekeeping *housekeeping, int64_t now_ns)
{
    struct mailbox *mailbox = housekeeping->mailbox;
    const struct cpu_quota quota = __atomic_exchange_n(&mailbox->was_late, false, __ATOMIC_ACQ_REL)
                                       ? read_cpu_quota()
                                       : housekeeping->quota;

    if (quota.throttlings > housekeeping->quota.throttlings) {
        if (mailbox->quota_ppm == 0)
            log_event(EVENT_CPU, LOG_WARNING,
                      "a CPU quota of %.3g%% of a core is stopping it; take the limit off",
                      (double)quota.ppm / 1e4);
        housekeeping->throttled_ns = now_ns;
        FASTCLOCK_STORE(mailbox->quota_ppm, quota.ppm);
    } else if (now_ns - housekeeping->throttled_ns > QUOTA_BLAMED_NS) {
        FASTCLOCK_STORE(mailbox->quota_ppm, 0);
    }
    housekeeping->quota = quota;
}

static void refresh_parameters(struct housekeeping *housekeeping, bool reloaded)
{
    struct parameters *parameters = &housekeeping->parameters;
    const struct fitness before = parameters->fitness;
    const uint64_t jumps = FASTCLOCK_LOAD(housekeeping->mailbox->jumps);
    const bool settings_changed = look_for_vmclock(housekeeping) || reloaded;
    const uint64_t *unwanted_marker =
        is_utc_off(housekeeping) ? parameters->disruption_marker : NULL;

    if (unwanted_marker)
        parameters->disruption_marker = NULL;
    if (settings_changed)
        copy_settings(housekeeping);
    if (counter_check_run(&housekeeping->counter_check, housekeeping->settings.policy, jumps,
                          parameters) ||
        settings_changed)
        send_parameters(housekeeping);
    if (unwanted_marker)
        unmap_disruption_marker(unwanted_marker);
    if (reloaded)
        configure_source_thread(housekeeping);
    if (strcmp(parameters->fitness.reason, before.reason) != 0)
        log_verdict(housekeeping);
}

void *housekeeping_run(void *argument)
{
    struct housekeeping *housekeeping = argument;
    struct mailbox *mailbox = housekeeping->mailbox;
    char hypervisor[32];

    take_ordinary_priority();
    warn_if_tick_is_refused(housekeeping);
    const int64_t started_ns = host_clock_ns(CLOCK_MONOTONIC);
    housekeeping->parameters.pid = getpid();
    housekeeping->parameters.pid_namespace = pid_namespace_of("self");
    housekeeping->parameters.tick_owner = housekeeping->watchdog->tick_owner;
    housekeeping->parameters.fitness = fitness_pending();
    host_hypervisor(hypervisor, sizeof hypervisor);
    housekeeping->is_guest = hypervisor[0] != '\0';
    look_for_vmclock(housekeeping);
    copy_settings(housekeeping);
    /* Before the first interval is published, which must not be from before a pause. */
    housekeeping->guest_watch.watch = mailbox->watch =
        utc_saved_watch(housekeeping->parameters.segment);
    if (housekeeping->parameters.may_be_paused)
        guest_watch_run(&housekeeping->guest_watch, mailbox);
    else
        FASTCLOCK_STORE(mailbox->has_watch, true);
    send_parameters(housekeeping);
    configure_source_thread(housekeeping);
    for (;;) {
        const int64_t now_ns = host_clock_ns(CLOCK_MONOTONIC);

        refresh_parameters(housekeeping,
                           __atomic_exchange_n(&mailbox->reload_asked, false, __ATOMIC_ACQ_REL) &&
                               reload(housekeeping));
        keep_file_in_place(housekeeping, now_ns);
        look_for_cause_of_lateness(housekeeping, now_ns);
        FASTCLOCK_STORE(mailbox->round_ended_ns, host_clock_ns(CLOCK_MONOTONIC));
        if (FASTCLOCK_LOAD(mailbox->is_settled) ||
            (housekeeping->parameters.fitness.verdict == FASTCLOCK_VERDICT_PENDING &&
             now_ns > started_ns + READY_TIMEOUT_NS))
            service_report(&housekeeping->parameters.fitness);
        rest(housekeeping);
    }
    return NULL;
}
