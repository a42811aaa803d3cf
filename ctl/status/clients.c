/* fastclockctl clients: the processes that map the segment, from /proc. */
#include "ctl/command.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"
#include "ctl/output.h"
#include "host/proc.h"
#include "process.h"

struct search {
    char path[PATH_MAX]; /* with no symbolic link, as the kernel shows it */
    bool exists;
    struct stat file; /* or its folder, if it does not exist */
    json_object *clients;
    int hidden;
};

struct mappings {
    bool has_present, has_deleted, writes;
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

/* A container may have the file under another path, so the present one goes by its inode. */
static void note_mapping(const struct search *search, const struct mapping *mapping,
                         struct mappings *found)
{
    const bool has_same_path = strcmp(mapping->path, search->path) == 0;
    const bool is_on_device = mapping->device == search->file.st_dev;
    const bool is_present =
        search->exists && mapping->inode == search->file.st_ino && (is_on_device || has_same_path);
    const bool is_old =
        mapping->is_deleted && !is_present &&
        (has_same_path || (is_on_device && !strcmp(mapping->path, FASTCLOCK_DEFAULT_SEGMENT)));

    found->has_present |= is_present;
    found->has_deleted |= is_old;
    found->writes |= (is_present || is_old) && mapping->is_writable;
}

static void inspect_process(struct search *search, const char *pid)
{
    FILE *maps = open_about(pid, "maps");
    struct mappings found = {0};
    char text[64];

    if (!maps) {
        search->hidden += errno != ENOENT && errno != ESRCH;
        return;
    }
    for (struct mapping mapping; next_mapping(maps, &mapping);)
        note_mapping(search, &mapping, &found);
    fclose(maps);
    /* The one that writes it is the daemon. */
    if ((!found.has_present && !found.has_deleted) || found.writes)
        return;

    json_object *client = append_object(search->clients);
    put_int(client, "pid", strtol(pid, NULL, 10));
    put_text(client, "name", process_name(pid, text, sizeof text));
    put_text(client, "container", process_container(pid, text, sizeof text));
    put_text(client, "how", process_is_preloaded(pid) ? "preloaded" : "linked");
    put_bool(client, "on_deleted_segment", found.has_deleted && !found.has_present);
}

/* Why some processes were out of sight, or "". */
static const char *why_incomplete(const struct search *search)
{
    const uint64_t namespace = pid_namespace_of("self");

    if (namespace != 0 && namespace != HOSTS_PID_NAMESPACE)
        return "this is a pid namespace; run this on the host";
    if (search->hidden == 0 && access("/proc/1/stat", R_OK) == 0)
        return "";
    return geteuid() == 0 ? "some processes are closed even to root, which lacks CAP_SYS_PTRACE "
                            "over them"
                          : "some processes may not be inspected; run this as root";
}

static json_object *field(json_object *client, const char *key)
{
    return json_object_object_get(client, key);
}

static void print_clients(const struct search *search, const char *incomplete_because)
{
    const size_t count = json_object_array_length(search->clients);
    char name[1024];

    if (count == 0)
        printf("No process maps %s.\n", printable_text(search->path, name, sizeof name));
    else
        printf("%7s  %-9s  %-7s  %-16s  %s\n", "PID", "HOW", "SEGMENT", "CONTAINER", "NAME");
    for (size_t i = 0; i < count; i++) {
        json_object *client = json_object_array_get_idx(search->clients, i);
        const bool is_left = json_object_get_boolean(field(client, "on_deleted_segment"));
        const char *container = json_object_get_string(field(client, "container"));
        print_in(is_left ? YELLOW : NO_COLOUR, "%7d  %-9s  %-7s  %-16s  %s",
                 json_object_get_int(field(client, "pid")),
                 json_object_get_string(field(client, "how")), is_left ? "deleted" : "present",
                 *container ? container : "-",
                 printable_text(json_object_get_string(field(client, "name")), name, sizeof name));
        putchar('\n');
    }
    if (*incomplete_because)
        printf("There may be more: %s.\n", incomplete_because);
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
            inspect_process(&search, entry->d_name);
    }
    closedir(processes);

    const char *incomplete_because = why_incomplete(&search);
    put_bool(root, "complete", !*incomplete_because);
    put_text(root, "incomplete_because", incomplete_because);
    if (has_option(arguments, "json")) {
        print_json(root, false, stdout);
    } else {
        print_clients(&search, incomplete_because);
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
