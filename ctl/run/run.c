/* fastclockctl run: a program, with the preload library. */
#include "ctl/command.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>

#include "common/cleanup.h"
#include "common/preload.h"
#include "common/text.h"
#include "ctl/output.h"
#include "ctl/status/observe.h"
#include "ctl/status/process.h"
#include "run.h"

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

/* Last, since a sanitizer's runtime insists on being first. Any other copy of ours is taken out, or
 * it would serve the calls in our place. */
// NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see AUTO_FREE
static bool put_in_ld_preload(const char *library)
{
    const char *others = getenv("LD_PRELOAD");
    AUTO_FREE char *copy = strdup(others ? others : "");
    AUTO_FREE char *list = copy ? malloc(strlen(copy) + strlen(library) + 2) : NULL;
    char *end = list, *rest = copy;

    if (!list)
        return false;
    for (const char *entry; (entry = strsep(&rest, ": "));)
        if (*entry && !is_preload_library(entry))
            end = stpcpy(stpcpy(end, entry), ":");
    stpcpy(end, library);
    return setenv("LD_PRELOAD", list, 1) == 0;
}
// NOLINTEND(clang-analyzer-unix.Malloc)

/* The preload library asks for this too, but a program's own default options would override it. */
static void let_sanitized_programs_start(void)
{
    const char *others = getenv("ASAN_OPTIONS");
    AUTO_FREE char *options = NULL;

    if (asprintf(&options, "verify_asan_link_order=0:%s", others ? others : "") >= 0)
        setenv("ASAN_OPTIONS", options, 1);
}

static void warn_if_no_gain(const char *program, const char *segment_path)
{
    struct fastclock_segment segment;
    char path[PATH_MAX];

    if (!find_program(program, path))
        return;
    const char *cause = why_not_preloadable(path);
    if (cause) {
        complain("cannot speed up %s: %s (--quiet hides this)", program, cause);
        return;
    }
    const enum fastclock_reason reason = settled_reason();
    const bool has_segment = read_segment(segment_path, &segment) == FASTCLOCK_REASON_FAST;
    if (has_segment && !reads_are_served(reads_in_force(), &segment))
        complain("leaving the clock calls of %s to libc, since the kernel's own are fast here; "
                 "--reads ordered, "
                 "mixed or plain would serve them (--quiet hides this)",
                 program);
    else if (reason != FASTCLOCK_REASON_FAST)
        complain("cannot speed up %s%s: %s; see fastclockctl status (--quiet hides this)", program,
                 has_segment ? " yet" : "", fastclock_reason_text(reason));
}

static void check_options(const struct arguments *arguments)
{
    const char *reads = text_option(arguments, "reads");
    const bool json = has_option(arguments, "json");

    if (reads && !is_one_of(reads, strlen(reads), "auto plain ordered mixed"))
        refuse("--reads '%s' is not allowed; use auto, ordered, mixed or plain", reads);
    if (!arguments->operands)
        refuse("run needs a program (see --help)");
    if (!has_option(arguments, "report") && (json || has_option(arguments, "output")))
        refuse("run does not take --%s without --report", json ? "json" : "output");
}

static int run_program(const struct arguments *arguments)
{
    check_options(arguments);

    const char *reads = text_option(arguments, "reads");
    const bool reports = has_option(arguments, "report");
    AUTO_FREE char *preload_library = find_library(PRELOAD);
    AUTO_FREE char *counting_library =
        preload_library && reports ? find_library(COUNTING_PRELOAD) : NULL;
    const char *library = reports ? counting_library : preload_library;

    if (!library)
        return EXIT_OWN_FAILURE;
    if (strpbrk(library, " :")) {
        complain("LD_PRELOAD cannot name %s, for its space or colon; install it elsewhere",
                 library);
        return EXIT_OWN_FAILURE;
    }
    if (!put_in_ld_preload(library))
        return EXIT_OWN_FAILURE;
    make_segment_path_absolute(arguments->segment_path);
    let_sanitized_programs_start();
    if (reads)
        setenv(READS_VARIABLE, reads, 1);

    if (!has_option(arguments, "quiet")) {
        /* A warning that nobody reads must not keep the program from running. */
        void (*const on_broken_pipe)(int) = signal(SIGPIPE, SIG_IGN);
        warn_if_no_gain(arguments->operands[0], arguments->segment_path);
        signal(SIGPIPE, on_broken_pipe);
    }
    return reports ? run_and_report(arguments, preload_library) : exec_program(arguments->operands);
}

static const struct command_option run_options[] = {
    {"reads", "KIND",
     "auto (the default: ordered where the kernel's calls are slow, or else libc's), ordered, "
     "mixed (only monotonic is ordered) or plain"},
    {"report", NULL, "count the clock calls, and end with what was and could be saved"},
    {"json", NULL, "with --report, print it as JSON"},
    {"output", "FILE", "with --report, write it there"},
    {"quiet", NULL, "do not say when fastclock cannot help"},
    {0},
};

const struct command run_command = {
    .name = "run",
    .summary = "run a program with its clock calls served by fastclock",
    .operands = PROGRAM_OPERANDS,
    .operands_text = "[--] PROGRAM [ARGUMENT]...",
    .options = run_options,
    .run = run_program,
};
