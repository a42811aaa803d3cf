/* fastclockctl: splits the command line into a command, its options and its operands, and runs
 * that command. The help is here too. */
#include <getopt.h>
#include <limits.h>

#include "command.h"
#include "output.h"

#define MOST_OPTIONS 64
#define HELP_COLUMN 24

/* In the order of the help. The first is the default. */
static const struct command *const commands[] = {
    &status_command,  &check_command,   &clocks_command,    &clients_command,
    &watch_command,   &metrics_command, &wait_sync_command, &record_command,
    &convert_command, &dump_command,    &run_command,
};

static const struct command_option common_options[] = {
    {"segment", "PATH", "the segment (FASTCLOCK_SEGMENT, or " FASTCLOCK_DEFAULT_SEGMENT ")"},
    {"help", NULL, "show this text; also -h, or the command help"},
    {"version", NULL, "show the version"},
    {0},
};

static void print_help_line(const char *prefix, const char *name, const char *rest,
                            const char *help)
{
    const int width = printf("%s%s %s", prefix, name, rest ? rest : "");

    if (width < HELP_COLUMN)
        printf("%*s%s\n", HELP_COLUMN - width, "", help);
    else
        printf("\n%*s%s\n", HELP_COLUMN, "", help);
}

static void print_options(const struct command_option *options)
{
    for (const struct command_option *option = options; option->name; option++)
        print_help_line("  --", option->name, option->value, option->help);
}

static _Noreturn void show_help(void)
{
    puts("Usage: fastclockctl [--segment PATH] [COMMAND] [OPTION]...\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        print_help_line("", commands[i]->name, commands[i]->operands_text, commands[i]->summary);
        print_options(commands[i]->options);
    }
    puts("\nWith any command:");
    print_options(common_options);
    puts("\nExit status: 0 fast, fit or done; 1 on the kernel's clock, unfit or failed; 2 wrong "
         "usage.");
    exit(flush_output(EXIT_SUCCESS));
}

/* getopt_long's table. An option that several commands take is in it once. */
static void add_options(struct option known[MOST_OPTIONS], const struct command_option *options)
{
    for (const struct command_option *option = options; option->name; option++) {
        int i = 0;
        while (known[i].name && strcmp(known[i].name, option->name) != 0)
            i++;
        /* getopt_long finds an abbreviation ambiguous only between options of different values. */
        known[i] = (struct option){option->name, option->value ? required_argument : no_argument,
                                   NULL, UCHAR_MAX + 1 + i};
    }
}

static bool is_among(const struct command_option *options, const char *name)
{
    while (options->name && strcmp(options->name, name) != 0)
        options++;
    return options->name != NULL;
}

static const struct command *find_command(const char *name)
{
    if (strcmp(name, "help") == 0)
        show_help();
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    refuse("unknown command '%s' (see --help)", name);
}

/* It has no name if the next word is no option. */
static struct given_option next_option(int argc, char **argv, const struct option *known)
{
    const char *word = argv[optind];
    int index = 0;
    const int result = getopt_long(argc, argv, "+:h", known, &index);

    if (result == -1)
        return (struct given_option){0};
    if (result == ':')
        refuse("%s needs a value (see --help)", word);
    if (result == '?')
        refuse("unknown option '%s' (see --help)", word);
    return (struct given_option){result == 'h' ? "help" : known[index].name, optarg ? optarg : ""};
}

static void obey_common_option(const struct given_option *given)
{
    if (strcmp(given->name, "help") == 0)
        show_help();
    if (strcmp(given->name, "version") == 0) {
        puts("fastclockctl " FASTCLOCK_VERSION);
        exit(flush_output(EXIT_SUCCESS));
    }
    /* In the environment, so that the library and the program of `run` see it too. */
    if (strcmp(given->name, "segment") == 0)
        setenv("FASTCLOCK_SEGMENT", given->value, 1);
}

/* Options may stand on either side of the command, so all commands' options are known at first.
 * This ends the process after wrong usage, --help or --version. */
static const struct command *parse_command_line(int argc, char **argv, struct arguments *arguments)
{
    struct option known[MOST_OPTIONS] = {0};
    struct given_option *given = calloc((size_t)argc + 1, sizeof *given);
    const struct command *command = NULL;

    if (!given)
        abort();
    *arguments = (struct arguments){.options = given};
    add_options(known, common_options);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        add_options(known, commands[i]->options);

    while (optind < argc &&
           !(command && arguments->operands && command->operands == PROGRAM_OPERANDS)) {
        *given = next_option(argc, argv, known);
        if (given->name)
            obey_common_option(given++);
        else if (optind == argc)
            break;
        else if (!command)
            command = find_command(argv[optind++]);
        else if (command->operands != NO_OPERAND && !arguments->operands)
            arguments->operands = &argv[optind++];
        else
            refuse("unexpected argument '%s' (see --help)", argv[optind]);
    }
    if (!command)
        command = commands[0];
    for (given = arguments->options; given->name; given++)
        if (!is_among(common_options, given->name) && !is_among(command->options, given->name))
            refuse("%s does not take --%s (see --help)", command->name, given->name);

    const char *path = secure_getenv("FASTCLOCK_SEGMENT");
    arguments->segment_path = path ? path : FASTCLOCK_DEFAULT_SEGMENT;
    return command;
}

int main(int argc, char **argv)
{
    static struct arguments arguments;
    const struct command *command = parse_command_line(argc, argv, &arguments);

    return flush_output(command->run(&arguments));
}
