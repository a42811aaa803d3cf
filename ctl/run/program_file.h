/* What in a program's file keeps the preload library from serving it. */
#ifndef FASTCLOCK_CTL_RUN_PROGRAM_FILE_H
#define FASTCLOCK_CTL_RUN_PROGRAM_FILE_H

#include <limits.h>
#include <stdbool.h>

bool find_program(const char *name, char path[PATH_MAX]);
/* Why the preload library cannot serve that file, and what to do; or null. A script's path becomes
 * its interpreter's. */
const char *why_not_preloadable(char path[PATH_MAX]);

#endif
