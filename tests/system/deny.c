/* deny CALL PROGRAM...: runs it as a strict container would, with one system call refused. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "filter.h"

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        unsigned number;
    } calls[] = {
        {"io_uring_setup", SYS_io_uring_setup},
        {"rseq", SYS_rseq},
        {"set_robust_list", SYS_set_robust_list},
    };

    errno = EINVAL;
    for (size_t i = 0; argc > 2 && i < sizeof calls / sizeof *calls; i++)
        if (strcmp(argv[1], calls[i].name) == 0 &&
            filter_system_call(calls[i].number, SECCOMP_RET_ERRNO | EPERM))
            execvp(argv[2], argv + 2);
    perror("deny");
    return 1;
}
