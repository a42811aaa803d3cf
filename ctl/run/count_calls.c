#include "count_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/cleanup.h"
#include "ctl/output.h"
#include "exec.h"
#include "host/host.h"
#include "report.h"

struct counts_file {
    char folder[PATH_MAX / 2], path[PATH_MAX];
    int descriptor;
};

/* The program may go on as another user, as servers do. So anyone may write the file, but only
 * those who have its environment know its name. */
static bool make_counts_file(struct counts_file *file)
{
    const char *places[] = {"/dev/shm", getenv("TMPDIR"), "/tmp"};
    bool has_folder = false;

    for (size_t i = 0; i < COUNT_OF(places) && !has_folder; i++) {
        if (!places[i] || places[i][0] != '/')
            continue;
        snprintf(file->folder, sizeof file->folder, "%s/fastclock-report.XXXXXX", places[i]);
        has_folder = mkdtemp(file->folder) != NULL;
    }
    if (!has_folder)
        return false;
    snprintf(file->path, sizeof file->path, "%s/XXXXXX", file->folder);
    file->descriptor = mkostemp(file->path, O_CLOEXEC);
    if (file->descriptor < 0)
        return false;
    /* With every block allocated, a full disk cannot end the program with SIGBUS. */
    errno = posix_fallocate(file->descriptor, 0, sizeof(struct call_counts));
    return errno == 0 && fchmod(file->descriptor, 0666) == 0 && chmod(file->folder, 0711) == 0;
}

static void remove_counts_file(const struct counts_file *file)
{
    unlink(file->path);
    rmdir(file->folder);
}

/* A file that cannot be read counts as no calls. */
static const struct call_counts *read_counts(const struct counts_file *file)
{
    static struct call_counts counts;

    if (pread(file->descriptor, &counts, sizeof counts, 0) != sizeof counts)
        memset(&counts, 0, sizeof counts);
    return &counts;
}

static void add_up(const struct call_counts *counts, struct run_report *report)
{
    report->programs = counts->programs;
    for (size_t i = 0; i < COUNT_OF(counts->tallies); i++) {
        const struct call_tally *tally = &counts->tallies[i];
        for (size_t clock = 0; clock < COUNT_OF(report->calls); clock++) {
            report->fast_calls[clock] += tally->fast[clock];
            report->calls[clock] += tally->fast[clock] + tally->slow[clock];
        }
    }
}

/* A signal that another process sends us is meant for the program, and is handed on. One from the
 * terminal is not, since the terminal sends it to the program too. */
static int wait_for(pid_t child, const sigset_t *signals, struct rusage *usage)
{
    siginfo_t signal;
    int status = 0;

    while (wait4(child, &status, WNOHANG, usage) == 0)
        if (sigwaitinfo(signals, &signal) > 0 && signal.si_signo != SIGCHLD &&
            signal.si_code <= SI_USER && signal.si_pid != child)
            kill(child, signal.si_signo);
    return status;
}

/* Returns its wait status, or -1. */
static int run_child(char **program, struct run_report *report)
{
    static const int handed_on[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    const int64_t start_ns = host_clock_ns(CLOCK_MONOTONIC);
    struct rusage usage = {0};
    sigset_t signals, before;

    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(handed_on); i++)
        sigaddset(&signals, handed_on[i]);
    sigprocmask(SIG_BLOCK, &signals, &before);
    /* If it is ignored, the kernel keeps no status to wait for. */
    void (*const on_child)(int) = signal(SIGCHLD, SIG_DFL);

    const pid_t child = fork();
    if (child == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &before, NULL);
        _exit(exec_program(program));
    }
    if (child < 0)
        return -1;
    const int status = wait_for(child, &signals, &usage);
    report->seconds = (double)(host_clock_ns(CLOCK_MONOTONIC) - start_ns) / 1e9;
    report->cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                          (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    return status;
}

static int end_as(int status)
{
    sigset_t only;

    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* ours would take the place of the program's */
    signal(WTERMSIG(status), SIG_DFL);
    sigemptyset(&only);
    sigaddset(&only, WTERMSIG(status));
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

int run_and_report(char **program, const char *preload_path, const char *output_path, bool json)
{
    struct run_report report = {.reads = reads_in_force()};
    struct counts_file file = {.descriptor = -1};
    /* Before the program, so that a long run is not lost to a wrong path. */
    FILE *stream = output_path ? fopen(output_path, "we") : stderr;
    int status = -1;

    if (!stream) {
        complain("cannot write %s: %s", output_path, strerror(errno));
        return EXIT_OWN_FAILURE;
    }
    if (make_counts_file(&file) && setenv(CALL_COUNTS_VARIABLE, file.path, 1) == 0)
        status = run_child(program, &report);
    if (status == -1)
        complain("cannot count the calls in %s: %s", file.folder, strerror(errno));
    const struct call_counts *counts = read_counts(&file);
    remove_counts_file(&file);
    if (status == -1)
        return EXIT_OWN_FAILURE;

    add_up(counts, &report);
    report.has_costs = measure_call_costs(preload_path, &report.costs);
    print_run_report(&report, json, stream);
    if (fflush(stream) != 0 || ferror(stream))
        complain("cannot write the report: %s", strerror(errno));
    return end_as(status);
}
