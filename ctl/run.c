/* fastclockctl run: a program, with the preload library. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>

#include "common/cleanup.h"
#include "ctl.h"

#define LIBRARY "libfastclock-preload.so"

/* As env(1) has them. */
enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

/* Beside the tool first, so that a build folder or a moved installation uses its own. */
static char *find_library(void)
{
    static const char *const beside_tool[] = {"../client/preload", LIBDIR_FROM_BINDIR};
    AUTO_FREE char *tool = realpath("/proc/self/exe", NULL);
    const char *folder = tool ? dirname(tool) : NULL;
    char candidate[PATH_MAX];

    for (size_t i = 0; folder && i < COUNT_OF(beside_tool); i++) {
        snprintf(candidate, sizeof candidate, "%s/%s/" LIBRARY, folder, beside_tool[i]);
        char *found = realpath(candidate, NULL);
        if (found)
            return found;
    }
    return realpath(LIBDIR "/" LIBRARY, NULL);
}

/* The program may change its directory before it first reads the clock. */
static void make_segment_path_absolute(const char *path)
{
    AUTO_FREE char *directory = getcwd(NULL, 0);
    AUTO_FREE char *absolute = NULL;

    if (*path && *path != '/' && directory && asprintf(&absolute, "%s/%s", directory, path) >= 0)
        setenv("FASTCLOCK_SEGMENT", absolute, 1);
}

/* The preload library asks for this too, but a program's own default options would override it. */
static void let_sanitized_programs_start(void)
{
    const char *others = getenv("ASAN_OPTIONS");
    AUTO_FREE char *options = NULL;

    if (asprintf(&options, "verify_asan_link_order=0:%s", others ? others : "") >= 0)
        setenv("ASAN_OPTIONS", options, 1);
}

int command_run(const struct request *request)
{
    AUTO_FREE char *library = find_library();
    AUTO_FREE char *preload = NULL;
    const char *others = getenv("LD_PRELOAD");

    if (!library) {
        complain("cannot find " LIBRARY " in " LIBDIR "; install it");
        return EXIT_OWN_FAILURE;
    }
    if (strpbrk(library, " :")) {
        complain("LD_PRELOAD cannot name %s, for its space or colon; install it elsewhere",
                 library);
        return EXIT_OWN_FAILURE;
    }
    /* Last: a sanitizer's runtime insists on being first. */
    if (asprintf(&preload, "%s%s%s", others ? others : "", others && *others ? ":" : "", library) <
        0)
        return EXIT_OWN_FAILURE;
    setenv("LD_PRELOAD", preload, 1);
    make_segment_path_absolute(request->segment_path);
    let_sanitized_programs_start();
    if (request->reads)
        setenv("FASTCLOCK_PRELOAD_READS", request->reads, 1);

    execvp(request->program[0], request->program);
    const int error = errno;
    complain("cannot run %s: %s", request->program[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
