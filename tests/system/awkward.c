/* awkward lock-memory | fork-without-counter | hand-over | read-without-opens: does that, with only
 * libc's clocks. */
#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "filter.h"

static int64_t handed_ns;

static int64_t realtime_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void *hand_over_for_ever(void *unused)
{
    for (;;)
        __atomic_store_n(&handed_ns, realtime_ns(), __ATOMIC_RELEASE);
    return unused;
}

/* What a lock-free ID generator relies on. */
static int take_handed_times(void)
{
    pthread_t sender;

    if (pthread_create(&sender, NULL, hand_over_for_ever, NULL) != 0)
        return 2;
    for (int i = 0; i < 10000000; i++) {
        const int64_t sent_ns = __atomic_load_n(&handed_ns, __ATOMIC_ACQUIRE);
        if (realtime_ns() < sent_ns)
            return 1;
    }
    return 0;
}

/* Says when its filter is in place, and reads until there is a file called "end". */
static int read_without_opens(void)
{
    if (!filter_system_call(SYS_openat, SECCOMP_RET_KILL_PROCESS) ||
        write(STDOUT_FILENO, "\n", 1) != 1)
        return 2;
    for (; access("end", F_OK) != 0; usleep(1000))
        realtime_ns();
    return 0;
}

int main(int argc, char **argv)
{
    int status = 1;

    if (argc == 2 && strcmp(argv[1], "lock-memory") == 0)
        return mlockall(MCL_CURRENT | MCL_FUTURE) != 0;
    if (argc == 2 && strcmp(argv[1], "hand-over") == 0)
        return take_handed_times();
    if (argc == 2 && strcmp(argv[1], "read-without-opens") == 0)
        return read_without_opens();
    if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0)
        return 2;
    if (fork() == 0)
        _exit(0);
    wait(&status);
    return status != 0;
}
