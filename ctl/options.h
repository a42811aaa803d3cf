/* The values of a command's options. If one is given twice, the last counts. Each of these ends the
 * process if a value is not allowed. */
#ifndef FASTCLOCK_CTL_OPTIONS_H
#define FASTCLOCK_CTL_OPTIONS_H

#include "command.h"

bool has_option(const struct arguments *arguments, const char *name);

/* Null if it was not given. */
const char *text_option(const struct arguments *arguments, const char *name);

/* These return `otherwise` if it was not given. */
int64_t time_option(const struct arguments *arguments, const char *name, int64_t least_ns,
                    int64_t most_ns, int64_t otherwise);
/* From 1. */
long number_option(const struct arguments *arguments, const char *name, long most, long otherwise);
/* From 4K, in powers of 1,024, as systemd reads a size. */
int64_t size_option(const struct arguments *arguments, const char *name, int64_t otherwise);

#endif
