/* fastclockctl convert: a line of output for every line of a list of counter values. */
#ifndef FASTCLOCK_CTL_CALIBRATION_CONVERT_H
#define FASTCLOCK_CTL_CALIBRATION_CONVERT_H

#include "ctl/command.h"

extern const struct command convert_command;

#endif
