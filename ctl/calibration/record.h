/* fastclockctl record: follows the history into a calibration file. */
#ifndef FASTCLOCK_CTL_CALIBRATION_RECORD_H
#define FASTCLOCK_CTL_CALIBRATION_RECORD_H

#include "ctl/command.h"

extern const struct command record_command;

#endif
