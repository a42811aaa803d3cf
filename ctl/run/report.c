/* fastclockctl run --report: runs the program as a child with its clock calls counted, and
 * reports them in words or as JSON. */
#include "run.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/cleanup.h"
#include "common/preload.h"
#include "ctl/output.h"
#include "ctl/status/observe.h"
#include "host/host.h"

struct run_report {
    enum reads reads;
    double seconds, cpu_seconds;
    uint64_t programs;
    uint64_t calls[COUNTED_CLOCKS], fast_calls[COUNTED_CLOCKS];
    bool is_outlived; /* by a process that the program started */
    bool has_costs;
    struct call_costs costs;
    struct fastclock_segment segment;
};

/* The file in which the calls are counted. */
static struct {
    char folder[PATH_MAX / 2], path[PATH_MAX];
    int descriptor;
} file;

static const char *const clock_names[COUNTED_CLOCKS] = {"monotonic", "realtime",      "boottime",
                                                        "tai",       "monotonic_raw", "other"};
static const char *const clock_notes[COUNTED_CLOCKS] = {
    [RAW_CLOCK] = "; CLOCK_MONOTONIC_RAW is not served",
    [OTHER_CLOCKS] = "; the coarse and CPU-time clocks are not served",
};

static const char *gives_up(const struct run_report *report, enum reads reads)
{
    static const char *const losses[READS_CHOICES] = {
        [READS_PLAIN] = "as mixed, and the order of all times; short durations can be wrong",
        [READS_MIXED] = "as ordered, and the order of wall-clock times across threads",
        [READS_ORDERED] = "a timed wait can end up to 2 ms early while the kernel changes its rate",
        [READS_AUTO] = "as ordered",
    };

    return reads_are_served(reads, &report->segment) ? losses[reads]
                                                     : "nothing: libc serves the calls";
}

static double share(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static double saving_seconds(const struct run_report *report, enum reads reads,
                             const uint64_t *calls)
{
    const struct call_costs *costs = &report->costs;
    double ns = 0;

    for (enum fastclock_clock clock = 0; clock < FASTCLOCK_CLOCKS; clock++)
        ns += (double)calls[clock] *
              (costs->libc_ns -
               (reads_are_ordered(reads, clock) ? costs->ordered_ns : costs->plain_ns));
    return reads_are_served(reads, &report->segment) ? ns / 1e9 : 0;
}

static double saved_seconds(const struct run_report *report)
{
    return saving_seconds(report, report->reads, report->fast_calls);
}

static double total(const uint64_t *calls)
{
    double sum = 0;

    for (size_t clock = 0; clock < COUNT_OF(clock_names); clock++)
        sum += (double)calls[clock];
    return sum;
}

static void put_if_costed(json_object *object, const char *key, const struct run_report *report,
                          double value)
{
    if (report->has_costs)
        put_decimal(object, key, value);
    else
        put_null(object, key);
}

static void print_as_json(const struct run_report *report, FILE *stream)
{
    json_object *root = json_object_new_object();

    put_text(root, "reads", reads_name(report->reads));
    put_decimal(root, "elapsed_ms", report->seconds * 1e3);
    put_decimal(root, "cpu_ms", report->cpu_seconds * 1e3);
    put_uint(root, "programs", report->programs);
    put_bool(root, "outlived", report->is_outlived);
    json_object *clocks = put_object(root, "clocks");
    for (size_t clock = 0; clock < COUNT_OF(clock_names); clock++) {
        json_object *entry = put_object(clocks, clock_names[clock]);
        put_uint(entry, "calls", report->calls[clock]);
        put_uint(entry, "fast_calls", report->fast_calls[clock]);
        put_decimal(entry, "calls_per_second",
                    share((double)report->calls[clock], report->seconds));
    }
    put_decimal(root, "fast_share", share(total(report->fast_calls), total(report->calls)));
    put_if_costed(root, "saved_ms", report, saved_seconds(report) * 1e3);
    put_bool(root, "measured_in_program", false); /* the manual names it, so it stays */

    json_object *costs = put_object(root, "call_ns"), *all = put_object(root, "choices");
    put_if_costed(costs, "libc", report, report->costs.libc_ns);
    put_if_costed(costs, "plain", report, report->costs.plain_ns);
    put_if_costed(costs, "ordered", report, report->costs.ordered_ns);
    for (enum reads reads = 0; reads < READS_CHOICES; reads++) {
        json_object *entry = put_object(all, reads_name(reads));
        put_if_costed(entry, "saves_ms", report,
                      saving_seconds(report, reads, report->calls) * 1e3);
        put_text(entry, "gives_up", gives_up(report, reads));
    }
    print_json(root, false, stream);
}

static void print_savings(const struct run_report *report, FILE *stream)
{
    const struct call_costs *costs = &report->costs;

    fprintf(
        stream,
        "An estimate of the most CPU time that can be saved, at %.1f ns a plain call and %.1f ns "
        "an ordered one:\n",
        costs->libc_ns - costs->plain_ns, costs->libc_ns - costs->ordered_ns);
    fputs("  --reads      at most   gives up\n", stream);
    for (enum reads reads = 0; reads < READS_CHOICES; reads++)
        fprintf(stream, "%c %-8s %8.1f ms   %s\n", reads == report->reads ? '*' : ' ',
                reads_name(reads), saving_seconds(report, reads, report->calls) * 1e3,
                gives_up(report, reads));
    fputs("Calls that are made while waiting, as in a busy loop, gain nothing: the wait lasts as "
          "long.\n",
          stream);
}

static void print_run_report(const struct run_report *report, bool json, FILE *stream)
{
    if (json) {
        print_as_json(report, stream);
        return;
    }
    fprintf(stream,
            "fastclock: %.0f clock calls in %.2f s and %.0f ms of CPU time, %.1f%% of them served "
            "fast\n",
            total(report->calls), report->seconds, report->cpu_seconds * 1e3,
            100 * share(total(report->fast_calls), total(report->calls)));
    for (size_t clock = 0; clock < COUNT_OF(clock_names); clock++)
        if (report->calls[clock] != 0)
            fprintf(stream, "  %-13s %12.0f a second%s\n", clock_names[clock],
                    share((double)report->calls[clock], report->seconds),
                    clock_notes[clock] ? clock_notes[clock] : "");
    if (report->is_outlived)
        fputs("Not seen: the later calls of a process that is still running. Keep a server in the "
              "foreground.\n",
              stream);
    fputs("Not seen: any calls by static, Go or setuid programs, by raw system calls, or within "
          "libc.\n",
          stream);
    if (report->programs == 0)
        fputs("Nothing loaded the preload library, so no call could be counted.\n", stream);
    else if (!report->has_costs)
        fputs("No saving can be worked out until clients are fast; see fastclockctl status.\n",
              stream);
    else if (total(report->calls) != 0)
        print_savings(report, stream);
}

/* The program may go on as another user, as servers do. So anyone may write the file, but only
 * those who have its environment know its name. */
static bool make_counts_file(void)
{
    const char *places[] = {"/dev/shm", getenv("TMPDIR"), "/tmp"};
    bool has_folder = false;

    for (size_t i = 0; i < COUNT_OF(places) && !has_folder; i++) {
        if (!places[i] || places[i][0] != '/')
            continue;
        snprintf(file.folder, sizeof file.folder, "%s/fastclock-report.XXXXXX", places[i]);
        has_folder = mkdtemp(file.folder) != NULL;
    }
    if (!has_folder)
        return false;
    snprintf(file.path, sizeof file.path, "%s/XXXXXX", file.folder);
    file.descriptor = mkostemp(file.path, O_CLOEXEC);
    if (file.descriptor < 0)
        return false;
    /* With every block allocated, a full disk cannot end the program with SIGBUS. */
    errno = posix_fallocate(file.descriptor, 0, sizeof(struct call_counts));
    return errno == 0 && fchmod(file.descriptor, 0666) == 0 && chmod(file.folder, 0711) == 0;
}

static void remove_counts_file(void)
{
    unlink(file.path);
    rmdir(file.folder);
}

/* A file that cannot be read counts as no calls. */
static void add_up(struct run_report *report)
{
    static struct call_counts counts;

    if (pread(file.descriptor, &counts, sizeof counts, 0) != sizeof counts)
        return;
    report->programs = counts.programs;
    for (size_t i = 0; i < COUNT_OF(counts.tallies); i++) {
        const struct call_tally *tally = &counts.tallies[i];
        for (size_t clock = 0; clock < COUNTED_CLOCKS; clock++) {
            report->fast_calls[clock] += tally->fast[clock];
            report->calls[clock] += tally->fast[clock] + tally->slow[clock];
        }
    }
}

int run_and_report(const struct arguments *arguments, const char *preload_path)
{
    const char *output_path = text_option(arguments, "output");
    struct run_report report = {.reads = reads_in_force()};
    /* Before the program, so that a long run is not lost to a wrong path. */
    FILE *stream = output_path ? fopen(output_path, "we") : stderr;
    const int64_t start_ns = host_clock_ns(CLOCK_MONOTONIC);
    struct rusage usage = {0};
    int status = -1;

    if (!stream) {
        complain("cannot write %s: %s", output_path, strerror(errno));
        return EXIT_OWN_FAILURE;
    }
    if (make_counts_file() && setenv(CALL_COUNTS_VARIABLE, file.path, 1) == 0)
        status = supervise(arguments->operands, &usage, remove_counts_file);
    if (status == -1) {
        complain("cannot count the calls in %s: %s", file.folder, strerror(errno));
        remove_counts_file();
        return EXIT_OWN_FAILURE;
    }
    report.seconds = (double)(host_clock_ns(CLOCK_MONOTONIC) - start_ns) / 1e9;
    report.cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                         (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    add_up(&report);
    read_segment(arguments->segment_path, &report.segment);
    report.has_costs = measure_call_costs(preload_path, &report.costs);
    /* After that trial, by when a process that was only just started has taken its lock. */
    report.is_outlived = flock(file.descriptor, LOCK_EX | LOCK_NB) != 0;
    remove_counts_file();
    print_run_report(&report, has_option(arguments, "json"), stream);
    if (fflush(stream) != 0 || ferror(stream))
        complain("cannot write the report: %s", strerror(errno));
    return end_as(status);
}
