#include "files.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "common/cleanup.h"
#include "ctl/output.h"

const char *calibration_error_text(int error)
{
    switch (error) {
    case EBADMSG:
        return "it holds no whole block of calibration";
    case ENOTSUP:
        return "a newer release of fastclock wrote it";
    case ESPIPE:
        return "it is not a regular file";
    case E2BIG:
        return "it has too many runs of the counter, or blocks out of order; split it";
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
};

static int load_file(struct loading *loading, const char *path)
{
    const int error = fastclock_calibration_add_file(loading->calibration, path);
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

/* Goes backwards by name, so that rotated files come oldest first. A file with no whole block may
 * be something else, or wholly damaged, so it is named and passed over. */
static int load_folder(struct loading *loading, const char *path)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, versionsort);
    int error = count < 0 ? errno : EBADMSG;

    while (count-- > 0) {
        char inner[PATH_MAX];
        snprintf(inner, sizeof inner, "%s/%s", path, entries[count]->d_name);
        free(entries[count]);
        if (error != 0 && error != EBADMSG)
            continue;
        const int result = load_file(loading, inner);
        if (result == EBADMSG && !is_empty(inner))
            complain("passing over %s: %s", inner, calibration_error_text(result));
        if (result != EBADMSG && result != EISDIR && result != ESPIPE)
            error = result;
    }
    return error;
}

struct fastclock_calibration *load_calibration(const struct arguments *arguments)
{
    struct loading loading = {fastclock_calibration_new()};

    for (const struct given_option *option = arguments->options; option->name; option++) {
        if (strcmp(option->name, "calibration") != 0)
            continue;
        const char *path = option->value;
        int error = loading.calibration ? load_file(&loading, path) : ENOMEM;
        if (error == EISDIR)
            error = load_folder(&loading, path);
        if (error) {
            complain("cannot read %s: %s", path, calibration_error_text(error));
            fastclock_calibration_free(loading.calibration);
            return NULL;
        }
    }
    return loading.calibration;
}
