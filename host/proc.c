#include "proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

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
