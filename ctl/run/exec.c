#include "exec.h"

#include <errno.h>
#include <unistd.h>

#include "ctl/output.h"

int exec_program(char **program)
{
    execvp(program[0], program);
    const int error = errno;
    complain("cannot run %s: %s", program[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
