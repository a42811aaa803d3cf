#include "count_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "child.h"
#include "common/cleanup.h"
#include "ctl/output.h"
#include "exec.h"
#include "host/host.h"
#include "report.h"

static struct {
    char folder[PATH_MAX / 2], path[PATH_MAX];
    int descriptor;
} file;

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

int run_and_report(char **program, const char *preload_path, const char *output_path, bool json)
{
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
        status = supervise(program, &usage, remove_counts_file);
    if (status == -1) {
        complain("cannot count the calls in %s: %s", file.folder, strerror(errno));
        remove_counts_file();
        return EXIT_OWN_FAILURE;
    }
    report.seconds = (double)(host_clock_ns(CLOCK_MONOTONIC) - start_ns) / 1e9;
    report.cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                         (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    add_up(&report);
    report.has_costs = measure_call_costs(preload_path, &report.costs);
    /* After that trial, by when a process that was only just started has taken its lock. */
    report.is_outlived = flock(file.descriptor, LOCK_EX | LOCK_NB) != 0;
    remove_counts_file();
    print_run_report(&report, json, stream);
    if (fflush(stream) != 0 || ferror(stream))
        complain("cannot write the report: %s", strerror(errno));
    return end_as(status);
}
