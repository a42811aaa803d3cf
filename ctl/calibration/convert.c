#include "convert.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

#include "common/cleanup.h"
#include "ctl/options.h"
#include "ctl/output.h"
#include "files.h"
#include "list.h"
#include "runs.h"

#define MOST_BAD_LINES_NAMED 10

struct tally {
    uint64_t count, first_line;
};

struct conversion {
    const char *path; /* null for standard input */
    bool is_monotonic, as_rfc3339;
    struct fastclock_calibration *calibration; /* null for the daemon's history */
    struct tally bad, unknown, ambiguous;
};

static void count_line(struct tally *tally, const struct list_line *line, const char *word)
{
    if (tally->count++ == 0)
        tally->first_line = line->number;
    puts(word);
}

static int64_t time_of(const struct conversion *conversion, uint64_t counter)
{
    const bool is_monotonic = conversion->is_monotonic;
    int64_t ns;

    if (!conversion->calibration)
        (is_monotonic ? fastclock_counter_to_monotonic : fastclock_counter_to_realtime)(&counter,
                                                                                        &ns, 1);
    else
        (is_monotonic ? fastclock_calibration_to_monotonic : fastclock_calibration_to_realtime)(
            conversion->calibration, &counter, &ns, 1);
    return ns;
}

static void answer_value(struct conversion *conversion, const struct list_line *line)
{
    const int64_t ns = time_of(conversion, line->value);
    char text[FASTCLOCK_RFC3339_BYTES];

    if (ns == FASTCLOCK_UNKNOWN_NS)
        count_line(&conversion->unknown, line, "unknown");
    else if (ns == FASTCLOCK_AMBIGUOUS_NS)
        count_line(&conversion->ambiguous, line, "ambiguous");
    else if (conversion->as_rfc3339)
        puts(rfc3339_text(ns, FASTCLOCK_NANOSECONDS, text));
    else
        printf("%" PRId64 "\n", ns);
}

static void answer_line(struct conversion *conversion, const struct list_line *line)
{
    switch (line->kind) {
    case LINE_VALUE:
        answer_value(conversion, line);
        break;
    case LINE_BLANK:
        putchar('\n');
        break;
    case LINE_HEADING:
        puts(conversion->as_rfc3339     ? "time"
             : conversion->is_monotonic ? "monotonic_ns"
                                        : "realtime_ns");
        break;
    case LINE_BAD:
        if (conversion->bad.count < MOST_BAD_LINES_NAMED)
            complain("line %" PRIu64 ": '%.60s' is not a counter value: %s", line->number,
                     line->text, line->fault);
        count_line(&conversion->bad, line, "invalid");
        break;
    }
}

static const char *why_unknown(const struct conversion *conversion)
{
    struct fastclock_status_info status;

    if (conversion->calibration)
        return "the calibration does not cover it; --list shows what it does";
    return fastclock_status(&status) == FASTCLOCK_SOURCE_COUNTER
               ? "the daemon's history does not cover it; name a saved one with --calibration"
               : "no daemon's history covers it; name a saved one with --calibration";
}

static int sum_up(const struct conversion *conversion)
{
    if (conversion->bad.count > MOST_BAD_LINES_NAMED)
        complain("%" PRIu64 " more lines are not counter values",
                 conversion->bad.count - MOST_BAD_LINES_NAMED);
    if (conversion->unknown.count)
        complain("%" PRIu64 " unknown, the first on line %" PRIu64 ": %s",
                 conversion->unknown.count, conversion->unknown.first_line,
                 why_unknown(conversion));
    if (conversion->ambiguous.count) {
        complain("%" PRIu64 " ambiguous, the first on line %" PRIu64
                 ": the counter had that value in more than one run; choose one with --run N",
                 conversion->ambiguous.count, conversion->ambiguous.first_line);
        print_runs(conversion->calibration, stderr);
    }
    return conversion->bad.count || conversion->unknown.count || conversion->ambiguous.count
               ? EXIT_FAILURE
               : EXIT_SUCCESS;
}

static int convert_list(struct conversion *conversion)
{
    const char *path = conversion->path;
    const bool is_named = path && strcmp(path, "-") != 0;
    AUTO_CLOSE const int descriptor =
        is_named ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : dup(STDIN_FILENO);
    struct list list = {descriptor, stdout, descriptor < 0 ? errno : 0};
    struct list_line line;

    while (!list.error && !ferror(stdout) && list_next(&list, &line))
        answer_line(conversion, &line);
    if (!list.error)
        return sum_up(conversion);
    complain("cannot read %s: %s", is_named ? path : "the input", strerror(list.error));
    return EXIT_FAILURE;
}

static void check_combination(const struct arguments *arguments)
{
    const bool lists = has_option(arguments, "list");

    if ((lists || has_option(arguments, "run")) && !has_option(arguments, "calibration"))
        refuse("--%s needs --calibration", lists ? "list" : "run");
    if (has_option(arguments, "json") && !lists)
        refuse("convert takes --json only with --list");
    if (has_option(arguments, "monotonic") && has_option(arguments, "rfc3339"))
        refuse("monotonic time has no date, so --rfc3339 cannot go with --monotonic");
}

static int run_convert(const struct arguments *arguments)
{
    struct conversion conversion = {
        .path = arguments->operands ? arguments->operands[0] : NULL,
        .is_monotonic = has_option(arguments, "monotonic"),
        .as_rfc3339 = has_option(arguments, "rfc3339"),
    };
    const long run = number_option(arguments, "run", LONG_MAX, 0); /* 0 for any */
    int status = EXIT_SUCCESS;

    check_combination(arguments);
    if (!has_option(arguments, "calibration"))
        return convert_list(&conversion);
    conversion.calibration = load_calibration(arguments);
    if (!conversion.calibration)
        return EXIT_FAILURE;

    if (has_option(arguments, "list")) {
        (has_option(arguments, "json") ? print_runs_as_json : print_runs)(conversion.calibration,
                                                                          stdout);
    } else if (fastclock_calibration_choose(conversion.calibration, (size_t)run)) {
        status = convert_list(&conversion);
    } else {
        complain("there is no run %ld; these are the runs", run);
        print_runs(conversion.calibration, stderr);
        status = EXIT_USAGE;
    }
    fastclock_calibration_free(conversion.calibration);
    return status;
}

static const struct command_option convert_options[] = {
    {"calibration", "FILE", "a saved file, or a folder of them; repeatable (the daemon's)"},
    {"list", NULL, "show the runs of the counter that are saved"},
    {"json", NULL, "with --list, print JSON"},
    {"run", "N", "which of those runs the values are from"},
    {"monotonic", NULL, "give monotonic time"},
    {"rfc3339", NULL, "give the date and time, in UTC"},
    {0},
};

const struct command convert_command = {
    .name = "convert",
    .summary = "a counter value a line in, realtime in nanoseconds a line out",
    .operands = FILE_OPERAND,
    .operands_text = "[LIST]",
    .options = convert_options,
    .run = run_convert,
};
