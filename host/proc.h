/* Reading sysfs and procfs. */
#ifndef FASTCLOCK_HOST_PROC_H
#define FASTCLOCK_HOST_PROC_H

#include <stddef.h>

/* The first line of a sysfs or procfs file, without trailing space. Empty if it cannot be read. */
void read_kernel_line(const char *path, char *line, size_t size);

/* The rest of the line that begins with `key`; likewise. */
void read_kernel_field(const char *path, const char *key, char *value, size_t size);

#endif
