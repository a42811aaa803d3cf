/* fastclockctl run --report: runs the program as a child with its clock calls counted, and
 * reports them in words or as JSON. */
#ifndef FASTCLOCK_CTL_RUN_REPORT_H
#define FASTCLOCK_CTL_RUN_REPORT_H

#include <stdbool.h>

/* Writes the report to `output_path`, or if that is null to standard error, and then ends as the
 * program did. */
int run_and_report(char **program, const char *preload_path, const char *output_path, bool json);

#endif
