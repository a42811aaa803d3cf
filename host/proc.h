/* Reading procfs and sysfs, and which namespaces they show a process to be in. */
#ifndef FASTCLOCK_HOST_PROC_H
#define FASTCLOCK_HOST_PROC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The kernel always gives its first pid namespace this inode. */
#define HOSTS_PID_NAMESPACE 0xeffffffc

/* The first line of a sysfs or procfs file, without trailing space. Empty if it cannot be read. */
void read_kernel_line(const char *path, char *line, size_t size);

/* The rest of the line that begins with `key`; likewise. */
void read_kernel_field(const char *path, const char *key, char *value, size_t size);

/* That namespace's inode, or 0 if that cannot be read. `pid` is a name in /proc, such as "self". */
uint64_t pid_namespace_of(const char *pid);

/* Whether this process's monotonic or boottime is not the host's. */
bool time_namespace_has_offset(void);

#endif
