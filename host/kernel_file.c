#include "kernel_file.h"

#include <fcntl.h>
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
