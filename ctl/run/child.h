/* Running the user's program: in place of this process, or as a child, so that it and its caller
 * notice as little as possible. */
#ifndef FASTCLOCK_CTL_RUN_CHILD_H
#define FASTCLOCK_CTL_RUN_CHILD_H

#include <sys/resource.h>

/* As env(1) has them. */
enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

/* Returns only if it cannot, with the exit status. */
int exec_program(char **program);

/* Returns the program's wait status, or -1 with errno set. Signals stay blocked afterwards.
 * `clean_up` is called, in another process, if this one is killed. */
int supervise(char **program, struct rusage *usage, void (*clean_up)(void));

/* Dies by the program's signal, or returns its exit status. */
int end_as(int wait_status);

#endif
