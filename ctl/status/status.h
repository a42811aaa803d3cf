/* fastclockctl status: are clients fast, and if not, why and what to do. */
#ifndef FASTCLOCK_CTL_STATUS_STATUS_H
#define FASTCLOCK_CTL_STATUS_STATUS_H

#include "ctl/command.h"

extern const struct command status_command;

#endif
