#include "daemon.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/cleanup.h"
#include "common/ns.h"

#define PATIENCE_NS (10 * NS_PER_S)

int64_t kernel_ns(int clock_id)
{
    struct timespec time;

    clock_gettime(clock_id, &time);
    return timespec_ns(time);
}

void sleep_ms(int64_t ms)
{
    struct timespec left = ns_timespec(ms * NS_PER_MS);

    while (nanosleep(&left, &left) != 0)
        continue;
}

void daemon_prepare(struct test_daemon *daemon)
{
    /* On tmpfs, as /run is: a disk's write-back would fault the daemon's stores. */
    *daemon = (struct test_daemon){.directory = "/dev/shm/fastclock.XXXXXX",
                                   .standing_flag = "--epoch=16ms"};
    if (!mkdtemp(daemon->directory) || chmod(daemon->directory, 0755) != 0) {
        perror("cannot make a directory in /dev/shm");
        exit(EXIT_FAILURE);
    }
    snprintf(daemon->segment_path, sizeof daemon->segment_path, "%s/clock", daemon->directory);
    setenv("FASTCLOCK_SEGMENT", daemon->segment_path, 1);
    /* No test asks this machine's own time daemon. */
    setenv("FASTCLOCK_CHRONY_PORT", "0", 1);
    setenv("FASTCLOCK_FIND_PTP", "0", 1);
    setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/nonexistent", 1);
}

void daemon_spawn(struct test_daemon *daemon, const char *flag)
{
    const char *program = getenv("FASTCLOCKD");

    daemon->pid = fork();
    if (daemon->pid < 0 || !program) {
        fputs("cannot start the daemon; is FASTCLOCKD set?\n", stderr);
        exit(EXIT_FAILURE);
    }
    if (daemon->pid > 0)
        return;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (chdir(daemon->directory) == 0)
        dup2(open("log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644), STDERR_FILENO);
    execl(program, "fastclockd", "--config=/dev/null", "--segment", daemon->segment_path,
          daemon->standing_flag, flag, NULL);
    _exit(127);
}

struct fastclock_segment daemon_segment(const struct test_daemon *daemon)
{
    AUTO_CLOSE const int descriptor = open(daemon->segment_path, O_RDONLY | O_CLOEXEC);
    struct fastclock_segment segment;

    if (descriptor < 0 || read(descriptor, &segment, sizeof segment) != sizeof segment)
        memset(&segment, 0, sizeof segment);
    return segment;
}

bool daemon_await_live(const struct test_daemon *daemon)
{
    const int64_t deadline_ns = kernel_ns(CLOCK_MONOTONIC) + PATIENCE_NS;

    while (kernel_ns(CLOCK_MONOTONIC) < deadline_ns) {
        const struct fastclock_segment segment = daemon_segment(daemon);
        const uint64_t counter = fastclock_counter();
        for (int i = 0; i < FASTCLOCK_RING_SLOTS; i++)
            if (segment.report.pid == daemon->pid && segment.ring[i].cycle_last <= counter &&
                counter < segment.ring[i].sequence)
                return true;
        sleep_ms(1);
    }
    return false;
}

bool daemon_start(struct test_daemon *daemon, const char *flag)
{
    daemon_spawn(daemon, flag);
    return daemon_await_live(daemon);
}

int daemon_end(struct test_daemon *daemon, int signal_number)
{
    int status = 0;

    if (daemon->pid > 0) {
        kill(daemon->pid, signal_number);
        waitpid(daemon->pid, &status, 0);
    }
    daemon->pid = 0;
    return status;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

void daemon_clean(struct test_daemon *daemon)
{
    daemon_end(daemon, SIGKILL);
    nftw(daemon->directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

int64_t process_figure(pid_t pid, const char *file, const char *key)
{
    char path[64], text[8192] = "";

    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, file);
    AUTO_CLOSE const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const char *found =
        descriptor >= 0 && read(descriptor, text, sizeof text - 1) > 0 ? strstr(text, key) : NULL;
    return found ? strtoll(found + strlen(key), NULL, 10) : -1;
}

int64_t process_cpu_ns(pid_t pid)
{
    clockid_t clock_id;

    return clock_getcpuclockid(pid, &clock_id) == 0 ? kernel_ns(clock_id) : -1;
}
