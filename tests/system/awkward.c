/* awkward lock-memory | fork-without-counter: does that, and never reads a clock. */
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int status = 1;

    if (argc == 2 && strcmp(argv[1], "lock-memory") == 0)
        return mlockall(MCL_CURRENT | MCL_FUTURE) != 0;
    if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0)
        return 2;
    if (fork() == 0)
        _exit(0);
    wait(&status);
    return status != 0;
}
