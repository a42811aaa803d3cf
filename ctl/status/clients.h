/* fastclockctl clients: the processes that map the segment, from /proc. */
#ifndef FASTCLOCK_CTL_STATUS_CLIENTS_H
#define FASTCLOCK_CTL_STATUS_CLIENTS_H

#include "ctl/command.h"

extern const struct command clients_command;

#endif
