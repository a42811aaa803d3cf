#include "proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/cleanup.h"

void read_kernel_line(const char *path, char *line, size_t size)
{
    AUTO_CLOSE const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t bytes = descriptor < 0 ? 0 : read(descriptor, line, size - 1);

    line[bytes > 0 ? bytes : 0] = '\0';
    size_t length = strcspn(line, "\n");
    while (length > 0 && line[length - 1] == ' ')
        length--;
    line[length] = '\0';
}

void read_kernel_field(const char *path, const char *key, char *value, size_t size)
{
    FILE *file = fopen(path, "re");
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;

    *value = '\0';
    if (!file)
        return;
    while (getline(&line, &capacity, file) > 0)
        if (strncmp(line, key, strlen(key)) == 0)
            snprintf(value, size, "%.*s", (int)(strcspn(line, "\n") - strlen(key)),
                     line + strlen(key));
    fclose(file);
}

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
