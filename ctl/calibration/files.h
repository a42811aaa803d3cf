/* Loading the calibration files and folders that a user names, and listing the runs of the
 * counter that they hold. */
#ifndef FASTCLOCK_CTL_CALIBRATION_FILES_H
#define FASTCLOCK_CTL_CALIBRATION_FILES_H

#include <fastclock/calibration.h>
#include <stdio.h>

#include "ctl/command.h"

/* Loads each --calibration, and names each damaged place on standard error. Null, with the cause
 * said, if it fails. */
struct fastclock_calibration *load_calibration(const struct arguments *arguments);

const char *calibration_error_text(int error);

void print_runs(struct fastclock_calibration *calibration, bool with_holes, FILE *stream);
void print_runs_as_json(struct fastclock_calibration *calibration, FILE *stream);

#endif
