#include "process.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "common/cleanup.h"
#include "common/ns.h"
#include "host/proc.h"

#define CONTAINER_ID_DIGITS 64
/* As many as `docker ps` and `podman ps` show. */
#define SHOWN_ID_DIGITS 12
/* A library's own name is among its dynamic strings, which in ours lie this near its start. */
#define SONAME_SEARCH_BYTES 8192

static bool cut_suffix(char *text, const char *suffix)
{
    const size_t length = strlen(text), suffix_length = strlen(suffix);

    if (length < suffix_length || strcmp(text + length - suffix_length, suffix) != 0)
        return false;
    text[length - suffix_length] = '\0';
    return true;
}

FILE *open_about(const char *pid, const char *name)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%s/%s", pid, name);
    return fopen(path, "re");
}

static char *read_about(const char *pid, const char *name, char *out, size_t size)
{
    FILE *file = open_about(pid, name);

    out[file ? fread(out, 1, size - 1, file) : 0] = '\0';
    cut_suffix(out, "\n");
    if (file)
        fclose(file);
    return out;
}

/* A line is "addresses permissions offset major:minor inode path". */
bool next_mapping(FILE *maps, struct mapping *mapping)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    char *fields[5], *minor_text;

    if (getline(&line, &capacity, maps) <= 0)
        return false;

    char *path = line;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&path, " ");
    if (!path)
        return false;
    cut_suffix(path, "\n");
    mapping->is_deleted = cut_suffix(path, " (deleted)");
    snprintf(mapping->path, sizeof mapping->path, "%s", path + strspn(path, " "));
    mapping->is_writable = strchr(fields[1], 'w');
    mapping->is_executable = strchr(fields[1], 'x');
    mapping->inode = strtoull(fields[4], NULL, 10);

    const unsigned major_number = (unsigned)strtoul(fields[3], &minor_text, 16);
    mapping->device = makedev(major_number, (unsigned)strtoul(minor_text + 1, NULL, 16));
    return true;
}

const char *process_name(const char *pid, char *out, size_t size)
{
    return read_about(pid, "comm", out, size);
}

/* Docker, podman, containerd and CRI-O all put the id in the name of the container's cgroup. */
const char *process_container(const char *pid, char *out, size_t size)
{
    const uint64_t namespace = pid_namespace_of(pid);
    char cgroups[4096];

    *out = '\0';
    if (namespace != 0 && namespace != pid_namespace_of("self"))
        snprintf(out, size, "pid:[%" PRIu64 "]", namespace);
    for (const char *at = read_about(pid, "cgroup", cgroups, sizeof cgroups); *at; at++)
        if (strspn(at, "0123456789abcdef") == CONTAINER_ID_DIGITS)
            snprintf(out, size, "%.*s", SHOWN_ID_DIGITS, at);
    return out;
}

static bool has_preloads_name(const char *text, size_t length)
{
    return memmem(text, length, PRELOAD, sizeof PRELOAD) ||
           memmem(text, length, COUNTING_PRELOAD, sizeof COUNTING_PRELOAD);
}

/* A library that an upgrade has replaced can be known only by its path. */
bool is_preload_library(const char *path)
{
    char start[SONAME_SEARCH_BYTES];
    struct stat file;

    if (has_preloads_name(path, strlen(path) + 1))
        return true;
    /* Opening a device can have effects of its own. */
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;

    AUTO_CLOSE const int library = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    const ssize_t bytes = library < 0 ? 0 : read(library, start, sizeof start);
    return bytes > 0 && has_preloads_name(start, (size_t)bytes);
}

bool process_is_preloaded(const char *pid)
{
    FILE *maps = open_about(pid, "maps");
    bool found = false;

    if (!maps)
        return false;
    for (struct mapping mapping; !found && next_mapping(maps, &mapping);) {
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, "/proc/%s/root%s", pid, mapping.path);
        found = mapping.is_executable && is_preload_library(path);
    }
    fclose(maps);
    return found;
}
