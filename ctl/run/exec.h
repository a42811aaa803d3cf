/* Replacing this process with the user's program. */
#ifndef FASTCLOCK_CTL_RUN_EXEC_H
#define FASTCLOCK_CTL_RUN_EXEC_H

/* As env(1) has them. */
enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

/* Returns only if it cannot, with the exit status. */
int exec_program(char **program);

#endif
