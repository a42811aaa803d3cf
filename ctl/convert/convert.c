/* fastclockctl convert: its options, and which reader each kind of input needs. */
#include "ctl/command.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "ctl/calibration/files.h"
#include "ctl/output.h"
#include "list.h"
#include "table.h"

static bool has_format(const struct arguments *arguments, const char *format)
{
    const char *given = text_option(arguments, "format");

    return given && strcmp(given, format) == 0;
}

/* Returns '\0' if none was given. */
static char separator_of(const struct arguments *arguments)
{
    const char *text = text_option(arguments, "separator");

    if (!text)
        return '\0';
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        return '\t';
    if (strcmp(text, "space") == 0)
        return ' ';
    if (strlen(text) != 1 || *text & 0x80 || isalnum(*text) || strchr("\"\r\n", *text))
        refuse("--separator '%s' is not allowed; use tab, space, or one mark such as ';'", text);
    return *text;
}

static void take_column_names(const struct arguments *arguments, struct table *table)
{
    for (const struct given_option *option = arguments->options; option->name; option++) {
        if (strcmp(option->name, "column") != 0)
            continue;
        if (option->value[strspn(option->value, "0 ")] == '\0' && !has_format(arguments, "jsonl"))
            refuse("--column '%s' is not allowed; use a heading, or a number from 1",
                   option->value);
        if (table->count == MOST_COLUMNS)
            refuse("--column may be given at most %d times", MOST_COLUMNS);
        table->names[table->count++] = option->value;
    }
}

static bool has_zero_bytes(struct input *input)
{
    const int64_t searched_bytes = 8;

    input_peek(input, searched_bytes);
    return input->at &&
           memchr(input->at, 0, (size_t)earlier_of(input->end - input->at, searched_bytes));
}

/* Returns advice for input that has no values; or null, with the cause said, after a failure. */
static const char *convert_in_its_format(const struct arguments *arguments, struct input *input,
                                         struct answers *answers)
{
    const char *column = text_option(arguments, "column");
    struct table table = {.notation = {has_option(arguments, "hex"), .is_cell = column != NULL},
                          .separator = separator_of(arguments),
                          .read_row = read_json_row};

    take_column_names(arguments, &table);
    answers->place_name = column ? "row" : has_format(arguments, "binary") ? "value" : "line";
    if ((column || has_format(arguments, "ftrace")) && has_zero_bytes(input)) {
        complain("the input has zero bytes, as in UTF-32, or UTF-16 with no byte order mark; save "
                 "it as UTF-8");
        return NULL;
    }
    if (column) {
        if (!has_format(arguments, "jsonl") && !find_columns(input, &table))
            return NULL;
        convert_table(input, &table, answers);
        return "that column is empty";
    }
    if (has_format(arguments, "ftrace")) {
        table.read_row = read_ftrace_row;
        table.notation.is_whole = true;
        convert_table(input, &table, answers);
        return "no line is an ftrace event with a timestamp";
    }
    if (!has_format(arguments, "binary")) {
        convert_list(input, table.notation.is_hex, answers);
        return "no line is a counter value; see --column, --format and --hex";
    }
    if (convert_binary(input, answers) || input->error || ferror(stdout))
        return "the input is empty";
    complain("the input ends in part of a value; its length must be a multiple of 8 bytes");
    return NULL;
}

static int convert_input(const struct arguments *arguments,
                         struct fastclock_calibration *calibration)
{
    static struct input input;
    struct answers answers = {
        .is_monotonic = has_option(arguments, "monotonic"),
        .as_rfc3339 = has_option(arguments, "rfc3339"),
        .calibration = calibration,
    };
    const char *path = arguments->operands ? arguments->operands[0] : "-";
    const bool is_named = strcmp(path, "-") != 0;

    input.descriptor = is_named ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : dup(STDIN_FILENO);
    input.error = input.descriptor < 0 ? errno : 0;
    input.output = stdout;

    const char *if_none = convert_in_its_format(arguments, &input, &answers);
    input_close(&input);
    if (input.error == ENOBUFS)
        complain("%s %" PRIu64 " is too long; it may have a quote that is not closed",
                 answers.place_name, answers.place + 1);
    else if (input.error)
        complain("cannot read %s: %s", is_named ? path : "the input",
                 input.error == EILSEQ ? "its UTF-16 is broken" : strerror(input.error));
    return input.error || !if_none ? EXIT_FAILURE : sum_up(&answers, if_none);
}

static void check_combination(const struct arguments *arguments)
{
    const bool lists = has_option(arguments, "list");
    const char *format = text_option(arguments, "format"),
               *column = text_option(arguments, "column");
    const bool is_json = has_format(arguments, "jsonl");

    if (format && !is_json && !has_format(arguments, "ftrace") && !has_format(arguments, "binary"))
        refuse("--format '%s' is not allowed; use jsonl, ftrace or binary", format);
    if (format && !is_json && (column || has_option(arguments, "hex")))
        refuse("--format %s cannot go with --%s", format, column ? "column" : "hex");
    if (is_json && !column)
        refuse("--format jsonl needs --column, with a key");
    if (has_option(arguments, "separator") && (format || !column))
        refuse("--separator needs --column, and cannot go with --format");
    if ((lists || has_option(arguments, "run")) && !has_option(arguments, "calibration"))
        refuse("--%s needs --calibration", lists ? "list" : "run");
    if (has_option(arguments, "json") && !lists)
        refuse("convert takes --json only with --list");
    if (has_option(arguments, "monotonic") && has_option(arguments, "rfc3339"))
        refuse("monotonic time has no date, so --rfc3339 cannot go with --monotonic");
}

static int run_convert(const struct arguments *arguments)
{
    const long run = number_option(arguments, "run", LONG_MAX, 0); /* 0 for any */
    int status = EXIT_SUCCESS;

    check_combination(arguments);
    if (!has_option(arguments, "calibration"))
        return convert_input(arguments, NULL);

    struct fastclock_calibration *calibration = load_calibration(arguments);
    if (!calibration)
        return EXIT_FAILURE;

    if (has_option(arguments, "json")) {
        print_runs_as_json(calibration, stdout);
    } else if (has_option(arguments, "list")) {
        print_runs(calibration, true, stdout);
    } else if (fastclock_calibration_choose(calibration, (size_t)run)) {
        status = convert_input(arguments, calibration);
    } else {
        complain("there is no run %ld; these are the runs", run);
        print_runs(calibration, false, stderr);
        status = EXIT_USAGE;
    }
    fastclock_calibration_free(calibration);
    return status;
}

static const struct command_option convert_options[] = {
    {"calibration", "FILE", "a saved file, or a folder of them; repeatable (the daemon's)"},
    {"list", NULL, "show the runs of the counter that are saved"},
    {"json", NULL, "with --list, print JSON"},
    {"run", "N", "which of those runs the values are from"},
    {"column", "NAME", "convert that column of a table, or that number from 1; repeatable"},
    {"separator", "MARK", "the table's: tab, space, or a mark such as ';' (found from its rows)"},
    {"format", "KIND", "jsonl; ftrace, on the x86-tsc clock; or binary, for 64-bit values"},
    {"hex", NULL, "the values are hexadecimal, with no 0x"},
    {"monotonic", NULL, "give monotonic time"},
    {"rfc3339", NULL, "give the date and time, in UTC"},
    {0},
};

const struct command convert_command = {
    .name = "convert",
    .summary = "counter values to realtime in nanoseconds, in a list, a table or a trace",
    .operands = FILE_OPERAND,
    .operands_text = "[FILE]",
    .options = convert_options,
    .run = run_convert,
};
