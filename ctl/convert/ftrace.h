/* ftrace's text, as a table whose value is each event's timestamp. */
#ifndef FASTCLOCK_CTL_CONVERT_FTRACE_H
#define FASTCLOCK_CTL_CONVERT_FTRACE_H

#include "table.h"

const char *find_ftrace_timestamp(const struct table *table, const char *at, const char *end,
                                  struct span *value);

#endif
