/* fastclockctl convert: a line of output for every line of a list of counter values. */
#ifndef FASTCLOCK_CTL_CONVERT_CONVERT_H
#define FASTCLOCK_CTL_CONVERT_CONVERT_H

#include "ctl/command.h"

extern const struct command convert_command;

#endif
