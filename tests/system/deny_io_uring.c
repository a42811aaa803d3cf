/* deny_io_uring PROGRAM...: runs it as a container would, with io_uring_setup refused. */
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "filter.h"

int main(int argc, char **argv)
{
    if (argc > 1 && filter_system_call(SYS_io_uring_setup, SECCOMP_RET_ERRNO | EPERM))
        execvp(argv[1], argv + 1);
    perror("deny_io_uring");
    return 1;
}
