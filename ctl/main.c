/* fastclockctl: splits the command line into a command, its options and its operands, and runs
 * that command. The help is here too. */
#include <argp.h>

#include "command.h"
#include "common/text.h"
#include "output.h"

#define MOST_ROWS 96
/* An option's key is this plus its row, which is beyond any short option's. */
#define FIRST_KEY 256

/* In the order of the help. The first is the default. */
static const struct command *const commands[] = {
    &status_command, &check_command,   &clocks_command,    &clients_command,
    &watch_command,  &metrics_command, &wait_sync_command, &record_command,
    &audit_command,  &convert_command, &dump_command,      &run_command,
};

enum {
    SEGMENT_KEY = FIRST_KEY + 1,
    VERSION_KEY,
    COMMON_ROWS = 4
};

/* Options may stand on either side of the command, so argp gets every command's in one table. Each
 * command's follow a heading, for the help. */
static struct argp_option rows[MOST_ROWS] = {
    {.doc = "With any command:", .group = -1},
    {"segment", SEGMENT_KEY, "PATH",
     .doc = "the segment (FASTCLOCK_SEGMENT, or " FASTCLOCK_DEFAULT_SEGMENT ")"},
    {"version", VERSION_KEY, .doc = "show the version"},
    {"help", 'h', .doc = "show this text, as the command help does"},
};

struct command_line {
    const struct command *command;
    struct arguments arguments;
    size_t option_count;
};

static void add_commands_rows(void)
{
    static char headings[COUNT_OF(commands)][160];
    int row = COMMON_ROWS;

    for (int i = 0; i < (int)COUNT_OF(commands); i++) {
        const struct command *command = commands[i];
        snprintf(headings[i], sizeof headings[i], "%s%s%s: %s", command->name,
                 command->operands_text ? " " : "",
                 command->operands_text ? command->operands_text : "", command->summary);
        rows[row++] = (struct argp_option){.doc = headings[i], .group = 1 + i};
        for (const struct command_option *option = command->options; option->name; option++, row++)
            rows[row] = (struct argp_option){option->name, FIRST_KEY + row, option->value,
                                             .doc = option->help};
    }
}

static _Noreturn void show_help(const struct argp_state *state)
{
    argp_state_help(state, stdout, ARGP_HELP_STD_HELP & ~ARGP_HELP_EXIT_OK);
    exit(flush_output(EXIT_SUCCESS));
}

static const struct command *find_command(const char *name, const struct argp_state *state)
{
    if (strcmp(name, "help") == 0)
        show_help(state);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    refuse("unknown command '%s' (see --help)", name);
}

static void take_word(struct command_line *line, const char *word, struct argp_state *state)
{
    if (!line->command) {
        line->command = find_command(word, state);
        return;
    }
    if (line->command->operands == NO_OPERAND || line->arguments.operands)
        refuse("unexpected argument '%s' (see --help)", word);
    line->arguments.operands = &state->argv[state->next - 1];
    if (line->command->operands == PROGRAM_OPERANDS)
        state->next = state->argc;
}

static error_t take_option(int key, char *value, struct argp_state *state)
{
    struct command_line *line = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->err_stream = NULL; /* so that wrong usage gets one line, and no hint after it */
        return 0;
    case ARGP_KEY_ARG:
        take_word(line, value, state);
        return 0;
    case 'h':
        show_help(state);
    case VERSION_KEY:
        puts("fastclockctl " FASTCLOCK_VERSION);
        exit(flush_output(EXIT_SUCCESS));
    case SEGMENT_KEY:
        /* In the environment, so that the library and the program of `run` see it too. */
        return setenv("FASTCLOCK_SEGMENT", value, 1);
    default:
        if (key < FIRST_KEY || key >= FIRST_KEY + MOST_ROWS)
            return ARGP_ERR_UNKNOWN;
        line->arguments.options[line->option_count++] =
            (struct given_option){rows[key - FIRST_KEY].name, value ? value : ""};
        return 0;
    }
}

static void refuse_other_commands_options(const struct command *command,
                                          const struct given_option *given)
{
    for (; given->name; given++) {
        const struct command_option *option = command->options;
        while (option->name && strcmp(option->name, given->name) != 0)
            option++;
        if (!option->name)
            refuse("%s does not take --%s (see --help)", command->name, given->name);
    }
}

int main(int argc, char **argv)
{
    static const struct argp parser = {rows, take_option, "[COMMAND]",
                                       "Inspects fastclock, and converts counter values.\vExit "
                                       "status: 0 fast, fit or done; 1 on the kernel's "
                                       "clock, unfit or failed; 2 wrong usage."};
    static struct command_line line;

    read_text_as_utf8();
    add_commands_rows();
    line.arguments.options = calloc((size_t)argc + 1, sizeof *line.arguments.options);
    if (!line.arguments.options)
        abort();
    argv[0] = "fastclockctl"; /* argp begins its messages with this */
    if (argp_parse(&parser, argc, argv, ARGP_IN_ORDER | ARGP_NO_HELP, NULL, &line) != 0)
        return EXIT_USAGE;

    const struct command *command = line.command ? line.command : commands[0];
    const char *path = secure_getenv("FASTCLOCK_SEGMENT");
    refuse_other_commands_options(command, line.arguments.options);
    line.arguments.segment_path = path ? path : FASTCLOCK_DEFAULT_SEGMENT;
    return flush_output(command->run(&line.arguments));
}
