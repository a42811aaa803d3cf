/* fastclockctl run: a program, with the preload library. */
#ifndef FASTCLOCK_CTL_RUN_RUN_H
#define FASTCLOCK_CTL_RUN_RUN_H

#include "ctl/command.h"

extern const struct command run_command;

#endif
