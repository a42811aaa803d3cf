#include "files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <systemd/sd-id128.h>

#include "common/cleanup.h"
#include "common/text.h"
#include "ctl/output.h"

/* The library holds each file open, and a process may usually have 1,024. */
#define MOST_OPEN_FILES 200

const char *calibration_error_text(int error)
{
    switch (error) {
    case EBADMSG:
        return "it holds no whole block of calibration";
    case ENOTSUP:
        return "a newer release of fastclock wrote it";
    case ESPIPE:
        return "it is not a regular file";
    case EWOULDBLOCK:
        return "another recorder has it";
    case E2BIG:
        return "it has too many runs of the counter; split it";
    default:
        return strerror(error);
    }
}

static void name_damage(const struct fastclock_damage *damage, const char *path)
{
    char after[FASTCLOCK_RFC3339_BYTES] = "its start", before[FASTCLOCK_RFC3339_BYTES] = "its end";

    if (damage->after_realtime_ns != FASTCLOCK_UNKNOWN_NS)
        rfc3339_text(damage->after_realtime_ns, FASTCLOCK_NANOSECONDS, after);
    if (damage->before_realtime_ns != FASTCLOCK_UNKNOWN_NS)
        rfc3339_text(damage->before_realtime_ns, FASTCLOCK_NANOSECONDS, before);
    complain("%s: %" PRIu64 " bytes from byte %" PRIu64 " are damaged, between %s and %s", path,
             damage->bytes, damage->offset, after, before);
}

struct loading {
    struct fastclock_calibration *calibration;
    size_t damage_named;
    int files;
};

/* A mapping needs no descriptor. It stays until the process ends. */
static int add_mapped_file(struct fastclock_calibration *calibration, const char *path)
{
    AUTO_CLOSE const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat file;

    if (descriptor < 0 || fstat(descriptor, &file) != 0)
        return errno;
    if (!S_ISREG(file.st_mode) || file.st_size == 0)
        return S_ISDIR(file.st_mode) ? EISDIR : S_ISREG(file.st_mode) ? EBADMSG : ESPIPE;

    const void *bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    return bytes == MAP_FAILED
               ? errno
               : fastclock_calibration_add_bytes(calibration, bytes, (size_t)file.st_size);
}

static int load_file(struct loading *loading, const char *path)
{
    const int error =
        (loading->files++ < MOST_OPEN_FILES ? fastclock_calibration_add_file
                                            : add_mapped_file)(loading->calibration, path);
    const struct fastclock_damage *damage;

    while (
        (damage = fastclock_calibration_damage(loading->calibration, loading->damage_named + 1))) {
        name_damage(damage, path);
        loading->damage_named++;
    }
    return error;
}

/* As a recorder's file is before its first block. */
static bool is_empty(const char *path)
{
    struct stat file;

    return stat(path, &file) == 0 && file.st_size == 0;
}

/* Goes backwards by name, so that rotated files come oldest first. An entry that cannot be used is
 * named and passed over, unless it is known to hold blocks that may be of another run. */
static bool load_folder(struct loading *loading, const char *path)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, versionsort);
    bool has_blocks = false, has_failed = false;

    if (count < 0) {
        complain("cannot read %s: %s", path, strerror(errno));
        return false;
    }
    while (count-- > 0) {
        char inner[PATH_MAX];
        snprintf(inner, sizeof inner, "%s/%s", path, entries[count]->d_name);
        free(entries[count]);

        const int error = load_file(loading, inner);
        const bool is_fatal = error == ENOTSUP || error == E2BIG || error == ENOMEM;
        if (error != 0 && error != EISDIR && error != ESPIPE && !is_empty(inner))
            complain("%s %s: %s", is_fatal ? "cannot read" : "passing over", inner,
                     calibration_error_text(error));
        has_blocks |= error == 0;
        has_failed |= is_fatal;
    }
    if (!has_blocks && !has_failed)
        complain("cannot read %s: %s", path, calibration_error_text(EBADMSG));
    return has_blocks && !has_failed;
}

struct fastclock_calibration *load_calibration(const struct arguments *arguments)
{
    struct loading loading = {fastclock_calibration_new()};

    for (const struct given_option *option = arguments->options; option->name; option++) {
        if (strcmp(option->name, "calibration") != 0)
            continue;
        const char *path = option->value;
        const int error = loading.calibration ? load_file(&loading, path) : ENOMEM;
        if (error != 0 && error != EISDIR)
            complain("cannot read %s: %s", path, calibration_error_text(error));
        if (error == EISDIR ? !load_folder(&loading, path) : error != 0) {
            fastclock_calibration_free(loading.calibration);
            return NULL;
        }
    }
    return loading.calibration;
}

static const char *boot_text(const struct fastclock_run *run, char out[SD_ID128_STRING_MAX])
{
    sd_id128_t boot;

    memcpy(boot.bytes, run->boot_id, sizeof boot.bytes);
    return sd_id128_to_string(boot, out);
}

void print_runs(struct fastclock_calibration *calibration, bool with_holes, FILE *stream)
{
    const struct fastclock_run *run;
    char host[4 * sizeof run->host], boot[SD_ID128_STRING_MAX];
    char from[FASTCLOCK_RFC3339_BYTES], to[FASTCLOCK_RFC3339_BYTES];

    for (size_t i = 1; (run = fastclock_calibration_run(calibration, i)); i++) {
        fprintf(stream,
                "run %zu: %s to %s on %s\n  boot %s, counter %" PRIu64 " to %" PRIu64
                ", within %" PRIu64 " ns\n",
                i, rfc3339_text(run->first_realtime_ns, FASTCLOCK_NANOSECONDS, from),
                rfc3339_text(run->end_realtime_ns, FASTCLOCK_NANOSECONDS, to),
                printable_text(run->host, host, sizeof host), boot_text(run, boot),
                run->first_counter, run->end_counter, run->tolerance_ns);
        for (struct fastclock_hole hole = {0};
             with_holes && fastclock_calibration_next_hole(calibration, i, &hole);)
            fprintf(stream, "  hole from %s to %s, counter %" PRIu64 " to %" PRIu64 "\n",
                    rfc3339_text(hole.first_realtime_ns, FASTCLOCK_NANOSECONDS, from),
                    rfc3339_text(hole.end_realtime_ns, FASTCLOCK_NANOSECONDS, to),
                    hole.first_counter, hole.end_counter);
    }
}

void print_runs_as_json(struct fastclock_calibration *calibration, FILE *stream)
{
    json_object *root = json_object_new_object(), *runs = put_array(root, "runs");
    const struct fastclock_run *run;
    char boot[SD_ID128_STRING_MAX];

    for (size_t i = 1; (run = fastclock_calibration_run(calibration, i)); i++) {
        json_object *entry = append_object(runs);
        put_uint(entry, "run", i);
        put_text(entry, "host", run->host);
        put_text(entry, "boot_id", boot_text(run, boot));
        put_uint(entry, "first_counter", run->first_counter);
        put_uint(entry, "end_counter", run->end_counter);
        put_int(entry, "first_realtime_ns", run->first_realtime_ns);
        put_int(entry, "end_realtime_ns", run->end_realtime_ns);
        put_uint(entry, "tolerance_ns", run->tolerance_ns);

        json_object *holes = put_array(entry, "holes");
        for (struct fastclock_hole hole = {0};
             fastclock_calibration_next_hole(calibration, i, &hole);) {
            json_object *item = append_object(holes);
            put_uint(item, "first_counter", hole.first_counter);
            put_uint(item, "end_counter", hole.end_counter);
            put_int(item, "first_realtime_ns", hole.first_realtime_ns);
            put_int(item, "end_realtime_ns", hole.end_realtime_ns);
        }
    }
    print_json(root, false, stream);
}
