/* fastclockctl metrics: Prometheus text, for node_exporter's textfile collector. */
#ifndef FASTCLOCK_CTL_STATUS_METRICS_H
#define FASTCLOCK_CTL_STATUS_METRICS_H

#include "ctl/command.h"

extern const struct command metrics_command;

#endif
