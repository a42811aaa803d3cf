/* fastclockctl clocks: the resolution and the cost of every clock on this host. */
#ifndef FASTCLOCK_CTL_CHECK_CLOCKS_H
#define FASTCLOCK_CTL_CHECK_CLOCKS_H

#include "ctl/command.h"

extern const struct command clocks_command;

#endif
