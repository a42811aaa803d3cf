/* fastclockctl watch: distance from the kernel, rate and events, as they happen. */
#ifndef FASTCLOCK_CTL_STATUS_WATCH_H
#define FASTCLOCK_CTL_STATUS_WATCH_H

#include "ctl/command.h"

extern const struct command watch_command;

#endif
