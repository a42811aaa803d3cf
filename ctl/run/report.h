#ifndef FASTCLOCK_CTL_RUN_REPORT_H
#define FASTCLOCK_CTL_RUN_REPORT_H

#include <stdbool.h>
#include <stdio.h>

#include "call_costs.h"
#include "common/preload.h"

/* The report of fastclockctl run --report, in words or as JSON. */

struct run_report {
    enum reads reads;
    double seconds, cpu_seconds;
    uint64_t programs;
    uint64_t calls[COUNTED_CLOCKS], fast_calls[COUNTED_CLOCKS];
    bool is_outlived; /* by a process that the program started */
    bool has_costs;
    struct call_costs costs;
};

void print_run_report(const struct run_report *report, bool json, FILE *stream);

/* fastclockctl run --report: the program as a child, with its clock calls counted. */

/* Writes the report to `output_path`, or if that is null to standard error, and then ends as the
 * program did. */
int run_and_report(char **program, const char *preload_path, const char *output_path, bool json);

#endif
