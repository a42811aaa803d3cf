/* fastclockctl run --report: the program as a child, with its clock calls counted. */
#ifndef FASTCLOCK_CTL_RUN_COUNT_CALLS_H
#define FASTCLOCK_CTL_RUN_COUNT_CALLS_H

#include <stdbool.h>

/* Writes the report to `output_path`, or if that is null to standard error, and then ends as the
 * program did. */
int run_and_report(char **program, const char *preload_path, const char *output_path, bool json);

#endif
