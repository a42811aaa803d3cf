/* The runs of the counter that a calibration holds, in words or as JSON. */
#ifndef FASTCLOCK_CTL_CALIBRATION_RUNS_H
#define FASTCLOCK_CTL_CALIBRATION_RUNS_H

#include <fastclock/calibration.h>
#include <stdio.h>

void print_runs(struct fastclock_calibration *calibration, bool with_holes, FILE *stream);
void print_runs_as_json(struct fastclock_calibration *calibration, FILE *stream);

#endif
