#include "clients.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "common/cleanup.h"
#include "common/text.h"
#include "ctl/json_output.h"
#include "ctl/options.h"
#include "ctl/output.h"

#define DELETED_MARK " (deleted)"
/* The kernel gives the host's own pid namespace this inode. */
#define FIRST_PID_NAMESPACE_INODE 0xeffffffc

struct search {
    char path[PATH_MAX]; /* with no symbolic link, as the kernel shows it */
    bool exists;
    struct stat file; /* or its folder, if it does not exist */
    json_object *clients;
    int hidden;
};

struct mappings {
    bool has_present, has_deleted, writes, has_preload;
};

static void resolve(const char *path, struct search *search)
{
    const char *slash = strrchr(path, '/');
    char folder[PATH_MAX], real_folder[PATH_MAX];

    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash - path) + 1 : 0, path);
    search->exists = realpath(path, search->path) && stat(path, &search->file) == 0;
    if (search->exists)
        return;
    if (!realpath(folder, real_folder) || stat(real_folder, &search->file) != 0 ||
        snprintf(search->path, sizeof search->path, "%s/%s", real_folder,
                 slash ? slash + 1 : path) >= PATH_MAX)
        snprintf(search->path, sizeof search->path, "%s", path);
}

static bool cut_suffix(char *text, const char *suffix)
{
    const size_t length = strlen(text), suffix_length = strlen(suffix);

    if (length < suffix_length || strcmp(text + length - suffix_length, suffix) != 0)
        return false;
    text[length - suffix_length] = '\0';
    return true;
}

/* "addresses permissions offset major:minor inode path". A container may have the file under
 * another path, so the present one goes by its inode. */
static void note_mapping(const struct search *search, char *line, struct mappings *found)
{
    char *fields[5], *path = line, *minor_text;

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&path, " ");
    if (!path)
        return;
    path += strspn(path, " ");
    cut_suffix(path, "\n");

    const bool is_deleted = cut_suffix(path, DELETED_MARK);
    const bool has_same_path = strcmp(path, search->path) == 0;
    const bool is_on_device = strtoul(fields[3], &minor_text, 16) == major(search->file.st_dev) &&
                              strtoul(minor_text + 1, NULL, 16) == minor(search->file.st_dev);
    const bool is_present = search->exists &&
                            strtoull(fields[4], NULL, 10) == search->file.st_ino &&
                            (is_on_device || has_same_path);
    const bool is_old =
        is_deleted && !is_present &&
        (has_same_path || (is_on_device && !strcmp(path, FASTCLOCK_DEFAULT_SEGMENT)));

    found->has_present |= is_present;
    found->has_deleted |= is_old;
    found->writes |= (is_present || is_old) && strchr(fields[1], 'w');
    found->has_preload |=
        cut_suffix(path, "/libfastclock-preload.so") || cut_suffix(path, "/libfastclock-report.so");
}

static FILE *open_about(long pid, const char *name)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%ld/%s", pid, name);
    return fopen(path, "re");
}

static void read_name(long pid, char *name, size_t size)
{
    FILE *file = open_about(pid, "comm");

    name[file ? fread(name, 1, size - 1, file) : 0] = '\0';
    cut_suffix(name, "\n");
    if (file)
        fclose(file);
}

static void inspect_process(struct search *search, long pid)
{
    FILE *maps = open_about(pid, "maps");
    struct mappings found = {0};
    AUTO_FREE char *line = NULL;
    size_t size = 0;
    char name[64];

    if (!maps) {
        search->hidden += errno != ENOENT && errno != ESRCH;
        return;
    }
    while (getline(&line, &size, maps) > 0)
        note_mapping(search, line, &found);
    fclose(maps);
    /* The one that writes it is the daemon. */
    if ((!found.has_present && !found.has_deleted) || found.writes)
        return;

    json_object *client = append_object(search->clients);
    read_name(pid, name, sizeof name);
    put_int(client, "pid", pid);
    put_text(client, "name", name);
    put_text(client, "how", found.has_preload ? "preloaded" : "linked");
    put_bool(client, "on_deleted_segment", found.has_deleted && !found.has_present);
}

/* Why some processes were out of sight, or "". */
static const char *why_incomplete(const struct search *search)
{
    struct stat namespace;

    if (search->hidden > 0 || access("/proc/1/stat", R_OK) != 0)
        return "some processes may not be inspected; run this as root";
    if (stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != FIRST_PID_NAMESPACE_INODE)
        return "this is a pid namespace; run this on the host";
    return "";
}

static json_object *field(json_object *client, const char *key)
{
    return json_object_object_get(client, key);
}

static void print_clients(const struct search *search)
{
    const size_t count = json_object_array_length(search->clients);
    char name[1024];

    if (count == 0)
        printf("No process maps %s.\n", printable_text(search->path, name, sizeof name));
    else
        printf("%7s  %-9s  %-7s  %s\n", "PID", "HOW", "SEGMENT", "NAME");
    for (size_t i = 0; i < count; i++) {
        json_object *client = json_object_array_get_idx(search->clients, i);
        const bool is_left = json_object_get_boolean(field(client, "on_deleted_segment"));
        print_in(is_left ? YELLOW : NO_COLOUR, "%7d  %-9s  %-7s  %s",
                 json_object_get_int(field(client, "pid")),
                 json_object_get_string(field(client, "how")), is_left ? "deleted" : "present",
                 printable_text(json_object_get_string(field(client, "name")), name, sizeof name));
        putchar('\n');
    }
    if (*why_incomplete(search))
        printf("There may be more: %s.\n", why_incomplete(search));
}

static int run_clients(const struct arguments *arguments)
{
    DIR *processes = opendir("/proc");
    struct search search = {0};

    if (!processes) {
        complain("cannot list the processes in /proc: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    json_object *root = json_object_new_object();
    search.clients = put_array(root, "clients");
    resolve(arguments->segment_path, &search);
    for (const struct dirent *entry; (entry = readdir(processes));) {
        const long pid = strtol(entry->d_name, NULL, 10);
        if (pid > 0 && pid != getpid())
            inspect_process(&search, pid);
    }
    closedir(processes);

    put_bool(root, "complete", !*why_incomplete(&search));
    put_text(root, "incomplete_because", why_incomplete(&search));
    if (has_option(arguments, "json")) {
        print_json(root, false, stdout);
    } else {
        print_clients(&search);
        json_object_put(root);
    }
    return EXIT_SUCCESS;
}

static const struct command_option clients_options[] = {
    JSON_OPTION,
    {0},
};

const struct command clients_command = {
    .name = "clients",
    .summary = "the processes that map the segment",
    .options = clients_options,
    .run = run_clients,
};
