/* fastclockd: start-up, the main loop, and exit. mailbox.h lists the other threads. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sysexits.h>
#include <unistd.h>

#include "common/text.h"
#include "daemon/core/commit.h"
#include "daemon/system/log.h"
#include "daemon/system/scheduling.h"
#include "daemon/system/service.h"
#include "daemon/system/wait.h"
#include "host/proc.h"
#include "housekeeping.h"
#include "mailbox.h"
#include "main_loop.h"

/* The kernel's default. The slack inherited from a parent can be longer than an epoch. */
#define TIMER_SLACK_NS 50000ul

/* Static, because the other threads run on while the process exits. */
static struct mailbox mailbox;
static struct watchdog watchdog = {.mailbox = &mailbox};
static struct housekeeping housekeeping = {.mailbox = &mailbox, .watchdog = &watchdog};
static struct main_loop main_loop;
static struct waiter waiter;

/* A closed standard descriptor would go to the next file opened, and the log into the segment.
 * Each is taken by one that, like a closed one, can be neither read nor written. */
static void fill_standard_descriptors(void)
{
    int descriptor;

    do
        descriptor = open("/", O_PATH);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
}

/* A hard limit is the operator's last word, and running into one gets an error that names it. */
static void lift_soft_limits(void)
{
    const int resources[] = {RLIMIT_AS,      RLIMIT_CPU,   RLIMIT_DATA,   RLIMIT_FSIZE,
                             RLIMIT_MEMLOCK, RLIMIT_NICE,  RLIMIT_NOFILE, RLIMIT_NPROC,
                             RLIMIT_RTPRIO,  RLIMIT_RTTIME};
    struct rlimit limit;

    for (size_t i = 0; i < COUNT_OF(resources); i++)
        if (getrlimit((unsigned)resources[i], &limit) == 0)
            setrlimit((unsigned)resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* Undoes what a parent process can leave behind that would corrupt the daemon or stop it. This
 * must come before anything is opened or logged. */
static void reset_process(void)
{
    /* The first three would end or stop the daemon over a write to its log. The rest come from
     * interval timers, which survive exec. */
    const int ignored[] = {SIGPIPE, SIGXFSZ, SIGTTOU, SIGALRM, SIGVTALRM, SIGPROF};

    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
    lift_soft_limits();
    fill_standard_descriptors();
    umask(022);
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
}

static void publish_until_stopped(void)
{
    for (unsigned wakes = 0; !(wakes & WAKE_STOP);) {
        const struct wake_info wake = {
            .stepped = wakes & WAKE_STEP,
            .reload_asked = wakes & WAKE_RELOAD,
            .cpu = sched_getcpu(),
            .uses_io_uring = waiter.uses_io_uring,
            .dropped_log_lines = log_dropped_lines(),
            .quota_ppm = FASTCLOCK_LOAD(mailbox.quota_ppm),
        };
        const struct iteration iteration = main_loop_iterate(&main_loop, &mailbox, &wake);

        log_iteration(&iteration);
        if (iteration.events.missed_epochs > 0)
            FASTCLOCK_STORE(mailbox.was_late, true);
        if (iteration.wakes_housekeeping)
            wakeup_send(mailbox.housekeeping_wakeup);
        wakes = waiter_wait(&waiter, iteration.due_ns - host_clock_ns(CLOCK_MONOTONIC));
    }
    main_loop_stop(&main_loop);
}

static bool succeeded(int error)
{
    if (error != 0)
        log_error("cannot start its threads: %s (see ulimit -a)", strerror(error));
    return error == 0;
}

static int open_wakeups(void)
{
    int *const wakeups[] = {&mailbox.main_wakeup, &mailbox.housekeeping_wakeup,
                            &mailbox.watchdog_wakeup, &mailbox.source_wakeup};

    for (size_t i = 0; i < COUNT_OF(wakeups); i++)
        if ((*wakeups[i] = wakeup_open()) < 0)
            return errno;
    return 0;
}

/* A daemon in a time namespace would publish times that no process outside shares, and the next
 * daemon would have to carry on from them. */
static bool has_hosts_clocks(void)
{
    if (housekeeping.settings.policy == POLICY_FORCE || !time_namespace_has_offset())
        return true;
    log_error("this time namespace has an offset, so no client outside it could use the segment; "
              "run in the host's, or set Counter=force to serve only this one");
    return false;
}

static bool start(void)
{
    mailbox.wanted_cpu = housekeeping.settings.cpu;
    wait_block_signals();
    placement_start(&watchdog.placement);
    if (!placement_pin(&watchdog.placement, mailbox.wanted_cpu))
        return false;

    const struct cpus cpus = placement_for_helpers(&watchdog.placement);
    if (!succeeded(log_start_writer(&cpus, &watchdog.helpers[0])) || !succeeded(open_wakeups()) ||
        !housekeeping_open_segment(&housekeeping) || !waiter_open(&waiter, mailbox.main_wakeup) ||
        !succeeded(watchdog_start(&watchdog, &cpus)))
        return false;
    log_event(EVENT_LIFE, LOG_INFO, "publishing %s from CPU %d, at %s priority",
              housekeeping.options.segment_path, watchdog.placement.cpu, claim_priority());
    if (FASTCLOCK_HAS_COUNTER && !commit_prepare())
        log_event(EVENT_LIFE, LOG_NOTICE,
                  "rseq is refused (%s), so preemption inside a commit could set clients' time "
                  "back by their distance from the kernel",
                  strerror(errno));
    return succeeded(start_thread_on(&cpus, &watchdog.helpers[1], source_thread_run, &mailbox)) &&
           succeeded(start_thread_on(&cpus, &watchdog.helpers[2], housekeeping_run, &housekeeping));
}

int main(int argc, char **argv)
{
    reset_process();
    read_text_as_utf8();
    housekeeping.options = options_parse(argc, argv);
    if (!options_settings(&housekeeping.options, &housekeeping.settings) ||
        !cpu_is_permitted(housekeeping.settings.cpu))
        return EX_CONFIG;
    if (housekeeping.options.check_config) {
        settings_print(&housekeeping.settings, stdout);
        exit_after_output();
    }
    if (!has_hosts_clocks() || !start())
        return EXIT_FAILURE;
    publish_until_stopped();
    service_stopping();
    log_event(EVENT_LIFE, LOG_INFO, "stopped; clients read the kernel's clock");
    return EXIT_SUCCESS;
}
