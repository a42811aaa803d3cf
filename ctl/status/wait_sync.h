/* fastclockctl wait-sync: waits until the host knows UTC well enough. */
#ifndef FASTCLOCK_CTL_STATUS_WAIT_SYNC_H
#define FASTCLOCK_CTL_STATUS_WAIT_SYNC_H

#include "ctl/command.h"

extern const struct command wait_sync_command;

#endif
