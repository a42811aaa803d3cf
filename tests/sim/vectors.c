/* vectors: writes the conformance vectors that docs/segment.md describes, to standard output. Each
 * answer is the real reader's, with the machine frozen for the length of the call. */
#include <inttypes.h>
#include <stdio.h>

#include "client/core/reader.h"
#include "mixture.h"

#define SEEDS 40
#define EVENTS 40
#define READS_AN_EVENT 12

/* Apart from the simulation's own clients, so that no read of it goes unprinted. */
static struct client client;
static struct process *const process = &client.process;
static bool was_restored;

static void print_page(const char *key, const struct fastclock_segment *segment)
{
    printf("\"%s\":\"", key);
    for (size_t i = 0; segment && i < offsetof(struct fastclock_segment, past_offsets); i++)
        printf("%02x", ((const uint8_t *)segment)[i]);
    fputs("\",", stdout);
}

static void print_true_time(void)
{
    struct reader *reader = process_reader(process);
    struct fastclock_interval interval;
    enum fastclock_sync state = fastclock_window_true_time(reader->window, &interval);
    const bool hit = state != FASTCLOCK_SYNC_UNKNOWN;

    if (!hit)
        state = fastclock_reader_true_time(reader, &interval);
    printf("\"call\":\"true_time\",\"interval\":{\"earliest\":%" PRId64 ",\"latest\":%" PRId64
           ",\"state\":%d},\"hit\":%s}\n",
           interval.earliest_ns, interval.latest_ns, state, hit ? "true" : "false");
}

static void print_read(bool is_coarse)
{
    static const char *const calls[] = {"monotonic", "realtime", "boottime", "tai"};
    const enum fastclock_clock clock = (enum fastclock_clock)between(0, is_coarse ? 1 : 3);
    bool hit;
    const int64_t ns = (is_coarse ? process_coarse_ns : process_ns)(process, clock, &hit);

    printf("\"call\":\"%s%s\",\"answer\":%" PRId64 ",\"hit\":%s}\n", calls[clock],
           is_coarse ? "_coarse" : "", ns, hit ? "true" : "false");
}

static void print_vector(bool is_first)
{
    const int64_t kind = between(0, 4);

    if (is_first)
        restart_client(&client);
    /* When to try the path and what to cache is each reader's own affair. */
    process->reader.attach_tried_ns = process->reader.kernel_coarse_ns = 0;
    memset(process->reader.cached, 0, sizeof process->reader.cached);

    const int64_t shift_ns = process->namespace_ns[FASTCLOCK_MONOTONIC];
    machine.is_frozen = true;
    printf("{\"first\":%s,", is_first ? "true" : "false");
    printf("\"restored\":%s,", was_restored ? "true" : "false");
    printf("\"may_go_back\":%s,", client.is_displaced && !client.was_restored ? "true" : "false");
    was_restored = false;
    printf("\"file\":%zu,", machine.segment ? machine.files_made : 0);
    print_page("segment", machine.segment);
    if (process->window_file && process->window_file != machine.segment)
        print_page("deleted", process->window_file);
    printf("\"counter\":%" PRIu64 ",\"kernel\":[", host_counter());
    for (enum fastclock_clock each = 0; each < FASTCLOCK_CLOCKS; each++)
        printf("%" PRId64 ",", process_own_ns(process, each));
    printf("%" PRId64 ",%" PRId64 ",%" PRId64 "],",
           host_clock_ns(CLOCK_MONOTONIC_COARSE) + shift_ns, host_clock_ns(CLOCK_REALTIME_COARSE),
           host_clock_ns(CLOCK_MONOTONIC_RAW) + shift_ns);
    if (kind == 0)
        print_true_time();
    else
        print_read(kind == 1);
    machine.is_frozen = false;
}

/* In place of the source thread, and all the time, so that true time is often known. */
static void report_realtime_as_utc(void)
{
    const struct clock_reading now = read_clocks();
    struct source_report *report = sim.mailbox.reports.each;

    sim.mailbox.reports.count = 1;
    *report = empty_report(FASTCLOCK_TIME_SOURCE_CHRONY, &now);
    report->is_in_touch = true;
    report->measurements[report->count++] = (struct measurement){
        now.raw_ns, now.realtime_ns, between(9, 99) * NS_PER_MS, .taken_after_ns = now.raw_ns};
    sim.mailbox.has_report = true;
}

int main(void)
{
    broken_exits = true;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        boot_for_seed(seed);
        for (int event = 0; event < EVENTS; event++) {
            random_event();
            if (event > 0 && !client.is_displaced && between(0, 7) == 0) {
                const uint8_t boot = machine.boot;
                displace_at_random(&client);
                was_restored = machine.boot != boot && process->window_file;
                run_for(between(0, 1) * between(0, NS_PER_S));
            }
            for (int read = 0; read < READS_AN_EVENT; read++) {
                report_realtime_as_utc();
                run_for(between(0, read % 3 ? epochs(0.05) : epochs(1)));
                print_vector(read == 0 && (event == 0 || between(0, 9) == 0));
            }
        }
    }
    return fflush(stdout) != 0;
}
