/* Calibration files as a user names them, and what they hold in words. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <systemd/sd-id128.h>

#include "common/cleanup.h"
#include "common/text.h"
#include "ctl.h"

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

const char *rfc3339_text(int64_t ns, char out[RFC3339_BYTES])
{
    const int64_t fraction_ns = (ns % NS_PER_S + NS_PER_S) % NS_PER_S;
    const time_t seconds = (time_t)(ns / NS_PER_S - (ns % NS_PER_S < 0));
    struct tm utc;
    const size_t length = strftime(out, RFC3339_BYTES, "%FT%T", gmtime_r(&seconds, &utc));

    snprintf(out + length, RFC3339_BYTES - length, ".%09" PRId64 "Z", fraction_ns);
    return out;
}

static void name_damage(const struct fastclock_damage *damage, const char *path)
{
    char after[RFC3339_BYTES] = "its start", before[RFC3339_BYTES] = "its end";

    if (damage->after_realtime_ns != FASTCLOCK_UNKNOWN_NS)
        rfc3339_text(damage->after_realtime_ns, after);
    if (damage->before_realtime_ns != FASTCLOCK_UNKNOWN_NS)
        rfc3339_text(damage->before_realtime_ns, before);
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

struct fastclock_calibration *load_calibration(const struct request *request)
{
    struct loading loading = {fastclock_calibration_new()};

    for (size_t i = 0; i < request->calibration_count; i++) {
        const char *path = request->calibration_paths[i];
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

static const char *boot_text(const struct fastclock_run *run, char out[SD_ID128_STRING_MAX])
{
    sd_id128_t boot;

    memcpy(boot.bytes, run->boot_id, sizeof boot.bytes);
    return sd_id128_to_string(boot, out);
}

void print_runs(const struct fastclock_calibration *calibration, FILE *stream)
{
    const struct fastclock_run *run;
    char host[4 * sizeof run->host], boot[SD_ID128_STRING_MAX];
    char from[RFC3339_BYTES], to[RFC3339_BYTES];

    for (size_t i = 1; (run = fastclock_calibration_run(calibration, i)); i++)
        fprintf(stream,
                "run %zu: %s to %s on %s\n  boot %s, counter %" PRIu64 " to %" PRIu64
                ", within %" PRIu64 " ns\n",
                i, rfc3339_text(run->first_realtime_ns, from),
                rfc3339_text(run->end_realtime_ns, to),
                printable_text(run->host, host, sizeof host), boot_text(run, boot),
                run->first_counter, run->end_counter, run->tolerance_ns);
}

void print_runs_as_json(const struct fastclock_calibration *calibration, FILE *stream)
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
    }
    print_json(root, false, stream);
}
