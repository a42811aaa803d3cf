/* fastclockctl check: gathers the facts about this host, and prints the findings. */
#ifndef FASTCLOCK_CTL_CHECK_CHECK_H
#define FASTCLOCK_CTL_CHECK_CHECK_H

#include "ctl/command.h"

extern const struct command check_command;

#endif
