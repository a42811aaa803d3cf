/* The report of fastclockctl run --report, in words or as JSON. */
#ifndef FASTCLOCK_CTL_RUN_REPORT_H
#define FASTCLOCK_CTL_RUN_REPORT_H

#include <stdio.h>

#include "call_costs.h"
#include "common/call_counts.h"
#include "common/preload.h"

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

#endif
