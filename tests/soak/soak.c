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
/* Each process's footprint is taken after each of this many rounds of upsets. The first round has
 * every kind of upset, so whatever a process sets up only once is in the first look. */
#define ROUNDS 4

static char config_flag[128];

enum figure {
    ANONYMOUS_KIB,
    MAPPED_KIB,
    DESCRIPTORS,
    FIGURES
};

/* The slack is for a stack or a heap that reaches a page or two further now and then. */
static const struct {
    const char *name;
    int64_t slack;
} figures[FIGURES] = {{"RssAnon in KiB", 16}, {"VmSize in KiB", 16}, {"descriptors", 0}};

struct footprints {
    int64_t after_round[FIGURES][ROUNDS];
};

static int64_t count_descriptors(pid_t pid)
{
    char path[64];
    int64_t count = 0;

    snprintf(path, sizeof path, "/proc/%d/fd", (int)pid);
    DIR *directory = opendir(path);
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        count += entry->d_name[0] != '.';
    if (directory)
        closedir(directory);
    return count;
}

static void take_footprint(struct footprints *footprints, pid_t pid, int round)
{
    footprints->after_round[ANONYMOUS_KIB][round] = process_figure(pid, "status", "RssAnon:");
    footprints->after_round[MAPPED_KIB][round] = process_figure(pid, "status", "VmSize:");
    /* The lesser of two looks, since one may catch a file that is open for a moment. */
    footprints->after_round[DESCRIPTORS][round] =
        earlier_of(count_descriptors(pid), count_descriptors(pid));
}

/* Growth that goes on is a leak: some figure has risen in every round. */
static bool keeps_growing(const struct footprints *footprints)
{
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        const int64_t *looks = footprints->after_round[figure];
        int round = 1;

        while (round < ROUNDS && looks[round] > looks[round - 1])
            round++;
        if (round == ROUNDS && looks[ROUNDS - 1] - looks[0] > figures[figure].slack)
            return true;
    }
    return false;
}

static void print_footprints(const char *whose, const struct footprints *footprints)
{
    printf("%s, after each round", whose);
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        printf("%s %s", figure == 0 ? ":" : ";", figures[figure].name);
        for (int round = 0; round < ROUNDS; round++)
            printf(" %" PRId64, footprints->after_round[figure][round]);
    }
    puts(keeps_growing(footprints) ? "; IT KEEPS GROWING" : "");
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

static void delete_segment(const struct test_daemon *daemon, struct court *court)
{
    court->changeovers++;
    unlink(daemon->segment_path);
    daemon_await_live(daemon);
    sleep_ms(400);
    daemon_await_live(daemon);
    for (int i = 0; i < court->called; i++) {
        const struct witness *witness = &court->witnesses[i];
        const int64_t bursts = FASTCLOCK_LOAD(witness->bursts);
        while (FASTCLOCK_LOAD(witness->bursts) < bursts + 2)
            sleep_ms(10);
    }
    court->changeovers++;
}

/* One round. However short it is, it has a reload, a deleted segment, a stall and a kill. */
static void upset(struct test_daemon *daemon, struct court *court, int64_t for_ns, uint64_t *random)
{
    const int64_t end_ns = kernel_ns(CLOCK_MONOTONIC) + for_ns;
    int stalls = 0, restarts = 0, reloads = 0, deletions = 0;

    for (int turn = 0; turn < 2 || kernel_ns(CLOCK_MONOTONIC) < end_ns; turn++) {
        const bool stall = turn < 2 ? turn : random_between(random, 0, 1);
        sleep_ms(random_between(random, 0, 600));
        /* A daemon that is still starting would die of SIGHUP. */
        if (turn % 3 == 0 && daemon_await_live(daemon) && ++reloads)
            reload(daemon, random);
        if (turn % 20 == 1 && ++deletions)
            delete_segment(daemon, court);
        if (stall)
            kill(daemon->pid, SIGSTOP);
        else
            daemon_end(daemon, turn == 0 || random_between(random, 0, 3) ? SIGKILL : SIGTERM);
        sleep_ms(random_between(random, 0, 1) ? random_between(random, 0, 40)
                                              : random_between(random, 0, 400));
        if (stall)
            kill(daemon->pid, SIGCONT);
        else
            daemon_spawn(daemon, config_flag);
        *(stall ? &stalls : &restarts) += 1;
    }
    daemon_await_live(daemon);
    printf("a round of %d stalls, %d restarts, %d reloads and %d deleted segments\n", stalls,
           restarts, reloads, deletions);
}

/* A daemon that is killed starts afresh, so its own rounds come first and have no kill. Each adds a
 * share of the clients, a reload and a deleted segment. */
static void crowd_daemon(const struct test_daemon *daemon, struct court *court, int clients,
                         pid_t *pids, struct footprints *footprints, uint64_t *random)
{
    for (int round = 0; round < ROUNDS; round++) {
        court_call(court, clients * (round + 1) / ROUNDS - court->called, PAUSE_MS,
                   pids + court->called);
        reload(daemon, random);
        delete_segment(daemon, court);
        take_footprint(footprints, daemon->pid, round);
    }
}

int main(int argc, char **argv)
{
    static struct footprints footprints[MOST_WITNESSES], daemons_footprints;
    static pid_t pids[MOST_WITNESSES];
    const int64_t seconds = argc > 1 ? strtoll(argv[1], NULL, 10) : 0;
    const int clients = argc > 2 ? (int)strtol(argv[2], NULL, 10) : MOST_WITNESSES;
    const int relays = argc > 3 ? argc - 3 : 0;
    const int64_t watch_ms = earlier_of(seconds * 100, 20000) + 1000;
    struct test_daemon daemon;
    uint64_t random = 1;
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

    struct court *court = court_open();
    crowd_daemon(&daemon, court, clients - relays, pids, &daemons_footprints, &random);
    for (int i = clients - relays; i < clients; i++)
        pids[i] = relay_call(court, &court->witnesses[court->called++], argv[argc - clients + i]);
    /* The cost is compared under the same settings as before. */
    fclose(fopen(config_flag + strlen("--config="), "we"));
    kill(daemon.pid, SIGHUP);
    const double crowded_percent = daemon_cost_percent(daemon.pid, watch_ms);
    for (int i = 0; i < clients; i++)
        while (!FASTCLOCK_LOAD(court->witnesses[i].attached))
            sleep_ms(10);

    for (int round = 0; round < ROUNDS; round++) {
        upset(&daemon, court, seconds * NS_PER_S / ROUNDS, &random);
        for (int i = 0; i < clients; i++)
            take_footprint(&footprints[i], pids[i], round);
    }
    const struct witness total = court_adjourn(court, clients, pids);
    daemon_clean(&daemon);

    printf("daemon: %.3f%% of a core with 1 client, %.3f%% with %d\n", alone_percent,
           crowded_percent, clients);
    print_footprints("the daemon", &daemons_footprints);
    for (int i = 0; i < clients; i++) {
        const bool is_growing = keeps_growing(&footprints[i]);
        if (i == 0 || (is_growing && grown < 10))
            print_footprints("a client", &footprints[i]);
        grown += is_growing;
    }
    for (int i = clients - relays; i < clients; i++)
        printf("%s: %" PRId64 " exchanges with C, %" PRId64 " fast, %" PRId64 " out of order\n",
               basename(argv[argc - clients + i]), court->witnesses[i].reads,
               court->witnesses[i].fast_reads, court->witnesses[i].steps_back);
    printf("clients: %" PRId64 " ordered reads, %.1f%% fast; %" PRId64 " steps back; %" PRId64
           " beyond the stated bound; %d of %d kept growing\n",
           total.reads, 100.0 * (double)total.fast_reads / (double)total.reads, total.steps_back,
           total.beyond_bound, grown, clients);
    return total.steps_back || total.beyond_bound || grown || keeps_growing(&daemons_footprints);
}
