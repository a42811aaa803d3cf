/* fastclockctl: the command line. */
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>

#include "common/text.h"
#include "common/version.h"
#include "ctl.h"

#define HOUR_NS (3600 * NS_PER_S)

static const char usage[] =
    "Usage: fastclockctl [--segment PATH] [COMMAND] [OPTION]...\n"
    "\n"
    "Commands:\n"
    "  status        are clients fast, and if not, why and what to do (the default)\n"
    "  check         is this host fit for the counter; needs no daemon\n"
    "  clocks        the resolution and cost of every clock on this host\n"
    "  watch         distance from the kernel, rate and events, live\n"
    "  metrics       Prometheus text\n"
    "  wait-sync     wait until the host knows UTC well enough, as for a unit's ExecStartPre=\n"
    "  dump [FILE]   the header and every slot, of the segment or a copy\n"
    "  run [--] PROGRAM [ARGUMENT]...\n"
    "                run a program with its clock calls served by fastclock\n"
    "  help          show this text\n"
    "\n"
    "Options:\n"
    "  --segment PATH   the segment (FASTCLOCK_SEGMENT, or " FASTCLOCK_DEFAULT_SEGMENT ")\n"
    "  --json           print JSON\n"
    "  --interval TIME  watch: time between samples (250ms)\n"
    "  --count N        watch: stop after N samples\n"
    "  --output FILE    metrics: replace FILE in one step\n"
    "  --width TIME     wait-sync: the widest interval round UTC that will do (any)\n"
    "  --timeout TIME   wait-sync: when to give up (never)\n"
    "  --reads KIND     run: plain, ordered, or mixed (only monotonic is ordered; the default)\n"
    "  -h, --help       show this text\n"
    "  --version        show the version\n"
    "\n"
    "Exit status: 0 fast, fit or done; 1 on the kernel's clock, unfit or failed; 2 wrong usage.\n";

static const struct option known[] = {
    {"segment", required_argument, NULL, 's'},
    {"json", no_argument, NULL, 'j'},
    {"interval", required_argument, NULL, 'i'},
    {"count", required_argument, NULL, 'c'},
    {"output", required_argument, NULL, 'o'},
    {"reads", required_argument, NULL, 'r'},
    {"width", required_argument, NULL, 'w'},
    {"timeout", required_argument, NULL, 't'},
    {"version", no_argument, NULL, 'V'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static const struct command {
    const char *name;
    const char *options; /* the letters above that it takes */
    int (*run)(const struct request *);
} commands[] = {
    {"status", "sj", command_status},    {"check", "sj", command_check},
    {"clocks", "sj", command_clocks},    {"watch", "sjic", command_watch},
    {"metrics", "sjo", command_metrics}, {"dump", "sj", command_dump},
    {"run", "sr", command_run},          {"wait-sync", "swt", command_wait_sync},
};

#define refuse(...)            \
    do {                       \
        complain(__VA_ARGS__); \
        exit(EXIT_USAGE);      \
    } while (0)

/* A full disk or a closed pipe shows only when the output is flushed. */
static int finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    complain("cannot write the output: %s", strerror(errno));
    return EXIT_FAILURE;
}

static _Noreturn void answer(const char *text)
{
    fputs(text, stdout);
    exit(finish(EXIT_SUCCESS));
}

static int64_t time_option(const char *name, int64_t least_ns, int64_t most_ns)
{
    char least[32], most[32];
    int64_t ns;

    if (!parse_duration(optarg, least_ns, most_ns, &ns))
        refuse("--%s '%s' is not allowed; use a time from %s to %s, with its unit", name, optarg,
               duration_text(least_ns, least, sizeof least),
               duration_text(most_ns, most, sizeof most));
    return ns;
}

static void take_option(struct request *request, int option, const char *word)
{
    char *end;

    switch (option) {
    case 's':
        setenv("FASTCLOCK_SEGMENT", optarg, 1); /* for the library, and for run's program */
        break;
    case 'j':
        request->json = true;
        break;
    case 'i':
        request->interval_ns = time_option("interval", NS_PER_MS, HOUR_NS);
        break;
    case 'w':
        request->width_ns = time_option("width", 1, HOUR_NS);
        break;
    case 't':
        request->timeout_ns = time_option("timeout", NS_PER_MS, 24 * HOUR_NS);
        break;
    case 'c':
        request->count = strtol(optarg, &end, 10);
        if (*end || request->count < 1)
            refuse("--count '%s' is not allowed; use a whole number from 1", optarg);
        break;
    case 'o':
        request->output_path = optarg;
        break;
    case 'r':
        if (!is_one_of(optarg, strlen(optarg), "plain ordered mixed"))
            refuse("--reads '%s' is not allowed; use plain, ordered or mixed", optarg);
        request->reads = optarg;
        break;
    case 'V':
        answer("fastclockctl " FASTCLOCK_VERSION "\n");
    case 'h':
        answer(usage);
    case ':':
        refuse("%s needs a value (see --help)", word);
    default:
        refuse("unknown option '%s' (see --help)", word);
    }
}

static const struct command *find_command(const char *name)
{
    if (strcmp(name, "help") == 0)
        answer(usage);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return &commands[i];
    refuse("unknown command '%s' (see --help)", name);
}

/* Options may stand on either side of the command, but those after run's program are its own. */
static const struct command *parse(int argc, char **argv, struct request *request)
{
    const struct command *command = NULL;
    bool given[UCHAR_MAX + 1] = {false};

    while (optind < argc && !request->program) {
        const char *word = argv[optind];
        const int option = getopt_long(argc, argv, "+:h", known, NULL);
        if (option != -1) {
            take_option(request, option, word);
            given[option] = true;
        } else if (optind == argc) {
            break;
        } else if (!command) {
            command = find_command(argv[optind++]);
        } else if (command->run == command_run) {
            request->program = &argv[optind];
        } else if (command->run == command_dump && !given['s']) {
            setenv("FASTCLOCK_SEGMENT", argv[optind++], 1);
            given['s'] = true;
        } else {
            refuse("unexpected argument '%s' (see --help)", argv[optind]);
        }
    }
    if (!command)
        command = &commands[0];
    for (const struct option *option = known; option->name; option++)
        if (given[option->val] && !strchr(command->options, option->val))
            refuse("%s does not take --%s (see --help)", command->name, option->name);
    if (command->run == command_run && !request->program)
        refuse("run needs a program (see --help)");
    return command;
}

int main(int argc, char **argv)
{
    struct request request = {
        .interval_ns = 250 * NS_PER_MS, .width_ns = INT64_MAX, .timeout_ns = INT64_MAX};
    const struct command *command = parse(argc, argv, &request);

    request.segment_path = secure_getenv("FASTCLOCK_SEGMENT");
    if (!request.segment_path)
        request.segment_path = FASTCLOCK_DEFAULT_SEGMENT;

    return finish(command->run(&request));
}
