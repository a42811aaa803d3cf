/* The metrics, and the server that gives them over HTTP. */
#ifndef FASTCLOCK_CTL_STATUS_METRICS_H
#define FASTCLOCK_CTL_STATUS_METRICS_H

#include "observe.h"

void print_metrics(const struct observation *seen, bool json, FILE *stream);

/* Serves them at every path, until SIGTERM or SIGINT. Returns an exit status. */
int serve_metrics(const char *address, const char *segment_path);

#endif
