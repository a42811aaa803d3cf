/* The parts of fastclockctl run. */
#ifndef FASTCLOCKCTL_RUN_H
#define FASTCLOCKCTL_RUN_H

#include <limits.h>

#include "common/call_counts.h"
#include "common/reads.h"
#include "ctl.h"

/* As env(1) has them. */
enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

/* run.c: returns only if it cannot, with the exit status. */
int become_program(char **program);

/* obstacle.c */
bool find_program(const char *name, char path[PATH_MAX]);
/* Why the preload library cannot serve that file, and what to do; or null. A script's path becomes
 * its interpreter's. */
const char *obstacle_in(char path[PATH_MAX]);

/* counted_run.c: runs the program as a child, reports, and ends as the program did. */
int run_and_report(const struct request *request, const char *preload_path);

/* call_costs.c: the nanoseconds that a call adds to a program on this host. */
struct call_costs {
    double libc_ns, plain_ns, ordered_ns;
};

/* By a short trial in this process. False if the preload library does not get the counter. */
bool measure_call_costs(const char *preload_path, struct call_costs *costs);

/* fence_cost.c: false if the program's calls were too few or too uneven to tell. */
bool fence_cost_in_program(const uint64_t histogram[FENCE_BINS], double *ns);

/* run_report.c */
struct run_report {
    enum reads reads;
    double seconds, cpu_seconds;
    uint64_t programs;
    uint64_t calls[FASTCLOCK_CLOCKS + 1], fast_calls[FASTCLOCK_CLOCKS + 1];
    bool has_costs;
    bool is_measured_in_program; /* the cost of a plain call; otherwise it is from the trial */
    struct call_costs costs;
};

void print_run_report(const struct run_report *report, bool json, FILE *stream);

#endif
