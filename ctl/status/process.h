/* What /proc says of another process. `pid` is its name there. */
#ifndef FASTCLOCK_CTL_STATUS_PROCESS_H
#define FASTCLOCK_CTL_STATUS_PROCESS_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#define PRELOAD "libfastclock-preload.so"
#define COUNTING_PRELOAD "libfastclock-report.so"

struct mapping {
    bool is_writable, is_executable, is_deleted;
    dev_t device;
    ino_t inode;
    char path[PATH_MAX]; /* as that process sees it */
};

FILE *open_about(const char *pid, const char *name);

/* From the file "maps". False at its end. */
bool next_mapping(FILE *maps, struct mapping *mapping);

const char *process_name(const char *pid, char *out, size_t size);

/* The start of its container's id; or else its pid namespace, if that is not ours; or else "". */
const char *process_container(const char *pid, char *out, size_t size);

/* Whether that file is the preload library, under any name. */
bool is_preload_library(const char *path);

/* Whether the process has that. */
bool process_is_preloaded(const char *pid);

#endif
