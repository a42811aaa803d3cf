/* Which namespaces a process is in. */
#ifndef FASTCLOCK_HOST_NAMESPACES_H
#define FASTCLOCK_HOST_NAMESPACES_H

#include <stdbool.h>
#include <stdint.h>

/* The kernel always gives its first one this inode. */
#define HOSTS_PID_NAMESPACE 0xeffffffc

/* Its inode, or 0 if that cannot be read. `pid` is a name in /proc, such as "self". */
uint64_t pid_namespace_of(const char *pid);

/* Whether this process's monotonic or boottime is not the host's. */
bool time_namespace_has_offset(void);

#endif
