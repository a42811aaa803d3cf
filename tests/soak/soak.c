/* soak SECONDS [CLIENTS [RELAY]...]: many clients, and a daemon stalled, killed, restarted and
 * reloaded at random, whose segment is deleted now and then. The clients fork, and read the coarse
 * clock too.
 * Each RELAY is a program in another language, which takes the place of one of them. */
#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon.h"
#include "random.h"
#include "relay.h"

#define PAUSE_MS 50
/* A stack may reach a page or two that it had not touched before. */
#define NOISE_KIB 16

static char config_flag[128];

struct footprint {
    int64_t anonymous_kib, mapped_kib, descriptors;
};

static struct footprint footprint_of(pid_t pid)
{
    struct footprint footprint = {process_figure(pid, "status", "RssAnon:"),
                                  process_figure(pid, "status", "VmSize:"), 0};
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/fd", (int)pid);
    DIR *directory = opendir(path);
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        footprint.descriptors += entry->d_name[0] != '.';
    if (directory)
        closedir(directory);
    return footprint;
}

/* The least of a few looks: one may catch a file open for a moment. */
static struct footprint settled_footprint(pid_t pid)
{
    struct footprint footprint = footprint_of(pid);

    for (int look = 0; look < 2; look++)
        footprint.descriptors = earlier_of(footprint.descriptors, footprint_of(pid).descriptors);
    return footprint;
}

static bool has_grown(struct footprint before, struct footprint after)
{
    return after.anonymous_kib > before.anonymous_kib + NOISE_KIB ||
           after.mapped_kib > before.mapped_kib || after.descriptors > before.descriptors;
}

static double daemon_cost_percent(pid_t pid, int64_t for_ms)
{
    const int64_t before_ns = process_cpu_ns(pid);

    sleep_ms(for_ms);
    return (double)(process_cpu_ns(pid) - before_ns) / ((double)for_ms * 1e4);
}

/* The rest run too, but never attach: what a wake-up costs depends on how busy the machine is. */
static double cost_with_one_client(const struct test_daemon *daemon, int processes, int64_t for_ms)
{
    static pid_t bystanders[MOST_WITNESSES];
    struct court *court = court_open(), *gallery = court_open();
    pid_t client;

    setenv("FASTCLOCK_SEGMENT", "", 1);
    court_call(gallery, processes - 1, PAUSE_MS, bystanders);
    setenv("FASTCLOCK_SEGMENT", daemon->segment_path, 1);
    court_call(court, 1, PAUSE_MS, &client);
    const double percent = daemon_cost_percent(daemon->pid, for_ms);
    court_adjourn(court, 1, &client);
    court_adjourn(gallery, processes - 1, bystanders);
    return percent;
}

static void reload(const struct test_daemon *daemon, uint64_t *random)
{
    FILE *file = fopen(config_flag + strlen("--config="), "we");

    if (!file)
        abort();
    fprintf(file, "[Clock]\nCoarseInterval=%s\n", random_between(random, 0, 1) ? "1ms" : "off");
    fclose(file);
    kill(daemon->pid, SIGHUP);
}

static void delete_segment(const struct test_daemon *daemon, struct court *court, int clients)
{
    court->changeovers++;
    unlink(daemon->segment_path);
    daemon_await_live(daemon);
    sleep_ms(400);
    daemon_await_live(daemon);
    for (int i = 0; i < clients; i++) {
        const struct witness *witness = &court->witnesses[i];
        const int64_t bursts = FASTCLOCK_LOAD(witness->bursts);
        while (FASTCLOCK_LOAD(witness->bursts) < bursts + 2)
            sleep_ms(10);
    }
    court->changeovers++;
}

static void upset(struct test_daemon *daemon, struct court *court, int clients, int64_t seconds)
{
    const int64_t end_ns = kernel_ns(CLOCK_MONOTONIC) + seconds * NS_PER_S;
    int stalls = 0, restarts = 0, reloads = 0, deletions = 0;
    uint64_t random = 1;

    while (kernel_ns(CLOCK_MONOTONIC) < end_ns) {
        const bool stall = random_between(&random, 0, 1);
        sleep_ms(random_between(&random, 0, 600));
        /* A daemon that is still starting would die of SIGHUP. */
        if ((stalls + restarts) % 3 == 0 && daemon_await_live(daemon) && ++reloads)
            reload(daemon, &random);
        if ((stalls + restarts) % 20 == 1 && ++deletions)
            delete_segment(daemon, court, clients);
        if (stall)
            kill(daemon->pid, SIGSTOP);
        else
            daemon_end(daemon, random_between(&random, 0, 3) ? SIGKILL : SIGTERM);
        sleep_ms(random_between(&random, 0, 1) ? random_between(&random, 0, 40)
                                               : random_between(&random, 0, 400));
        if (stall)
            kill(daemon->pid, SIGCONT);
        else
            daemon_spawn(daemon, config_flag);
        *(stall ? &stalls : &restarts) += 1;
    }
    printf("daemon: %d stalls, %d restarts, %d reloads and %d deleted segments in %" PRId64 " s\n",
           stalls, restarts, reloads, deletions, seconds);
}

int main(int argc, char **argv)
{
    static struct footprint before[MOST_WITNESSES];
    static pid_t pids[MOST_WITNESSES];
    const int64_t seconds = argc > 1 ? strtoll(argv[1], NULL, 10) : 0;
    const int clients = argc > 2 ? (int)strtol(argv[2], NULL, 10) : MOST_WITNESSES;
    const int relays = argc > 3 ? argc - 3 : 0;
    const int64_t watch_ms = earlier_of(seconds * 100, 20000) + 1000;
    struct test_daemon daemon;
    int grown = 0;

    if (seconds < 1 || clients <= relays || clients > MOST_WITNESSES) {
        fputs("usage: soak SECONDS [CLIENTS, at most 1000 [RELAY]...]\n", stderr);
        return 2;
    }
    daemon_prepare(&daemon);
    snprintf(config_flag, sizeof config_flag, "--config=%s/conf", daemon.directory);
    fclose(fopen(config_flag + strlen("--config="), "we"));
    if (!daemon_start(&daemon, config_flag)) {
        fputs("soak: the daemon published nothing; see fastclockctl check\n", stderr);
        daemon_clean(&daemon);
        return EXIT_FAILURE;
    }
    const double alone_percent = cost_with_one_client(&daemon, clients, watch_ms);
    const struct footprint daemon_before = settled_footprint(daemon.pid);

    struct court *court = court_open();
    court_call(court, clients - relays, PAUSE_MS, pids);
    for (int i = clients - relays; i < clients; i++)
        pids[i] = relay_call(court, &court->witnesses[i], argv[argc - clients + i]);
    const double crowded_percent = daemon_cost_percent(daemon.pid, watch_ms);
    const struct footprint daemon_after = settled_footprint(daemon.pid);
    for (int i = 0; i < clients; i++) {
        while (!FASTCLOCK_LOAD(court->witnesses[i].attached))
            sleep_ms(10);
        before[i] = settled_footprint(pids[i]);
    }

    upset(&daemon, court, clients, seconds);
    daemon_await_live(&daemon);
    sleep_ms(1000);
    for (int i = 0; i < clients; i++)
        grown += has_grown(before[i], settled_footprint(pids[i]));
    const struct witness total = court_adjourn(court, clients, pids);
    daemon_clean(&daemon);

    printf("daemon: %.3f%% of a core with 1 client, %.3f%% with %d; %" PRId64 " then %" PRId64
           " KiB, %" PRId64 " then %" PRId64 " descriptors\n",
           alone_percent, crowded_percent, clients, daemon_before.anonymous_kib,
           daemon_after.anonymous_kib, daemon_before.descriptors, daemon_after.descriptors);
    for (int i = clients - relays; i < clients; i++)
        printf("%s: %" PRId64 " exchanges with C, %" PRId64 " fast, %" PRId64 " out of order\n",
               basename(argv[argc - clients + i]), court->witnesses[i].reads,
               court->witnesses[i].fast_reads, court->witnesses[i].steps_back);
    printf("clients: %" PRId64 " ordered reads, %.1f%% fast; %" PRId64 " steps back; %" PRId64
           " beyond the stated bound; %d of %d grew\n",
           total.reads, 100.0 * (double)total.fast_reads / (double)total.reads, total.steps_back,
           total.beyond_bound, grown, clients);
    return total.steps_back || total.beyond_bound || grown ||
           has_grown(daemon_before, daemon_after);
}
