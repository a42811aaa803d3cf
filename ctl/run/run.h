/* What the parts of `fastclockctl run` need of each other. */
#ifndef FASTCLOCK_CTL_RUN_RUN_H
#define FASTCLOCK_CTL_RUN_RUN_H

#include <limits.h>
#include <stdbool.h>
#include <sys/resource.h>

#include "ctl/command.h"

/* program_file.c */

bool find_program(const char *name, char path[PATH_MAX]);
/* Why the preload library cannot serve that file, and what to do; or null. A script's path becomes
 * its interpreter's. */
const char *why_not_preloadable(char path[PATH_MAX]);

/* child.c */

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

/* call_costs.c */

struct call_costs {
    double libc_ns, plain_ns, ordered_ns;
};

/* By a short trial in this process. False if the preload library does not get the counter. */
bool measure_call_costs(const char *preload_path, struct call_costs *costs);

/* report.c */

/* Writes the report to --output, or else to standard error, and then ends as the program did. */
int run_and_report(const struct arguments *arguments, const char *preload_path);

#endif
