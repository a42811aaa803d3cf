/* fastclockctl run: a program, with the preload library. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>

#include "common/cleanup.h"
#include "run.h"

#define PRELOAD "libfastclock-preload.so"
#define COUNTING_PRELOAD "libfastclock-report.so"

/* Beside the tool first, so that a build folder or a moved installation uses its own. */
static char *find_library(const char *name)
{
    static const char *const beside_tool[] = {"../client/preload", LIBDIR_FROM_BINDIR,
                                              LIBDIR_FROM_BINDIR "/fastclock"};
    static const char *const installed[] = {LIBDIR, LIBDIR "/fastclock"};
    AUTO_FREE char *tool = realpath("/proc/self/exe", NULL);
    const char *folder = tool ? dirname(tool) : NULL;
    char candidate[PATH_MAX], *found = NULL;

    for (size_t i = 0; folder && !found && i < COUNT_OF(beside_tool); i++) {
        snprintf(candidate, sizeof candidate, "%s/%s/%s", folder, beside_tool[i], name);
        found = realpath(candidate, NULL);
    }
    for (size_t i = 0; !found && i < COUNT_OF(installed); i++) {
        snprintf(candidate, sizeof candidate, "%s/%s", installed[i], name);
        found = realpath(candidate, NULL);
    }
    if (!found)
        complain("cannot find %s in " LIBDIR "; install it", name);
    return found;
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

static void say_if_no_help(const char *program)
{
    char path[PATH_MAX];

    if (!find_program(program, path))
        return;
    const char *obstacle = obstacle_in(path);
    if (obstacle) {
        complain("cannot speed up %s: %s (--quiet hides this)", program, obstacle);
        return;
    }
    const enum fastclock_reason reason = settled_reason();
    if (reason != FASTCLOCK_REASON_FAST)
        complain("cannot speed up %s yet: %s; see fastclockctl status (--quiet hides this)",
                 program, fastclock_reason_text(reason));
}

int become_program(char **program)
{
    execvp(program[0], program);
    const int error = errno;
    complain("cannot run %s: %s", program[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int command_run(const struct request *request)
{
    AUTO_FREE char *plain_library = find_library(PRELOAD);
    AUTO_FREE char *counting_library =
        plain_library && request->report ? find_library(COUNTING_PRELOAD) : NULL;
    AUTO_FREE char *preload = NULL;
    const char *library = request->report ? counting_library : plain_library;
    const char *others = getenv("LD_PRELOAD");

    if (!library)
        return EXIT_OWN_FAILURE;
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
        setenv(READS_VARIABLE, request->reads, 1);

    if (!request->quiet)
        say_if_no_help(request->program[0]);
    return request->report ? run_and_report(request, plain_library)
                           : become_program(request->program);
}
