/* fastclockctl metrics: printed, served, or written to a file for node_exporter's textfile
 * collector. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ctl/command.h"
#include "ctl/output.h"
#include "metrics.h"

/* Whole or not at all, since the collector may read at any moment. */
static bool replace_file(const char *path, bool json, const struct observation *seen)
{
    char draft[PATH_MAX + 8];
    struct stat old;

    if (lstat(path, &old) == 0 && !S_ISREG(old.st_mode)) {
        complain("cannot write %s: it is not a regular file", path);
        return false;
    }
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    const int descriptor = mkstemp(draft);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (stream) {
        fchmod(descriptor, 0644);
        print_metrics(seen, json, stream);
        if (fclose(stream) == 0 && rename(draft, path) == 0)
            return true;
    }
    complain("cannot write %s: %s", path,
             errno == ENOENT ? "its folder does not exist; make that, or name the folder that "
                               "node_exporter reads"
                             : strerror(errno));
    if (descriptor >= 0)
        unlink(draft);
    return false;
}

/* Succeeds on the kernel's clock too: that is a value to report, not a failure to. */
static int run_metrics(const struct arguments *arguments)
{
    const bool json = has_option(arguments, "json");
    const char *path = text_option(arguments, "output");
    const char *address = text_option(arguments, "listen");
    struct observation seen;

    if (address && (json || path))
        refuse("--listen cannot go with --json or --output");
    if (address)
        return serve_metrics(address, arguments->segment_path);
    observe(arguments->segment_path, &seen);
    if (path)
        return replace_file(path, json, &seen) ? EXIT_SUCCESS : EXIT_FAILURE;
    print_metrics(&seen, json, stdout);
    return EXIT_SUCCESS;
}

static const struct command_option metrics_options[] = {
    JSON_OPTION,
    {"output", "FILE", "replace FILE in one step"},
    {"listen", "[ADDRESS:]PORT", "serve them over HTTP (on every address)"},
    {0},
};

const struct command metrics_command = {
    .name = "metrics",
    .summary = "Prometheus text",
    .options = metrics_options,
    .run = run_metrics,
};
