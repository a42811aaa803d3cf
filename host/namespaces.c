#include "namespaces.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

uint64_t pid_namespace_of(const char *pid)
{
    char path[64];
    struct stat namespace;

    snprintf(path, sizeof path, "/proc/%s/ns/pid", pid);
    return stat(path, &namespace) == 0 ? namespace.st_ino : 0;
}

/* Each line is a clock's name and its offset. In Linux 5.6 the name is a number, so the first
 * column is passed over. */
bool time_namespace_has_offset(void)
{
    FILE *offsets = fopen("/proc/self/timens_offsets", "re");
    bool has_offset = false;

    if (!offsets)
        return false;
    for (char line[128]; fgets(line, sizeof line, offsets);)
        has_offset |= strpbrk(line + strcspn(line, " "), "123456789") != NULL;
    fclose(offsets);
    return has_offset;
}
