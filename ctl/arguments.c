/* fastclockctl: the command line. */
#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>

#include "common/text.h"
#include "common/version.h"
#include "ctl.h"

/* `convert` holds every file open, and a process may usually have 1,024. */
#define MOST_KEPT_FILES 999

static const char usage[] =
    "Usage: fastclockctl [--segment PATH] [COMMAND] [OPTION]...\n"
    "\n"
    "Commands:\n"
    "  status        are clients fast, and if not, why and what to do (the default)\n"
    "  check         is this host fit for the counter; needs no daemon\n"
    "  clocks        the resolution and cost of every clock on this host\n"
    "  clients       the processes that map the segment\n"
    "  watch         distance from the kernel, rate and events, live\n"
    "  metrics       Prometheus text\n"
    "  wait-sync     wait until the host knows UTC well enough, as for a unit's ExecStartPre=\n"
    "  record --output FILE\n"
    "                save the calibration, to convert counter values later and elsewhere\n"
    "  convert [--calibration FILE] [LIST]\n"
    "                a counter value a line in, realtime in nanoseconds a line out\n"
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
    "  --output FILE    metrics: replace FILE in one step; record: append to it;\n"
    "                   run: write the report there\n"
    "  --width TIME     wait-sync: the widest interval round UTC that will do (any)\n"
    "  --timeout TIME   wait-sync: when to give up (never)\n"
    "  --reads KIND     run: plain, ordered, or mixed (only monotonic is ordered; the default)\n"
    "  --report         run: count the clock calls, and end with what was and could be saved\n"
    "  --quiet          run: do not say when fastclock cannot help\n"
    "  --tolerance TIME record: how far a saved time may be from the live one (exact)\n"
    "  --max-size SIZE  record: rotate to FILE.1 and so on at this size, such as 32M (never)\n"
    "  --keep N         record: how many rotated files to keep (9)\n"
    "  --once           record: save the history as it is now, and exit\n"
    "  --calibration FILE\n"
    "                   convert: a saved file, or a folder of them; repeatable (the daemon's)\n"
    "  --list           convert: show the runs of the counter that are saved\n"
    "  --run N          convert: which of those the values are from\n"
    "  --monotonic      convert: give monotonic time\n"
    "  --rfc3339        convert: give the date and time, in UTC\n"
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
    {"report", no_argument, NULL, 'R'},
    {"quiet", no_argument, NULL, 'q'},
    {"tolerance", required_argument, NULL, 'T'},
    {"max-size", required_argument, NULL, 'M'},
    {"keep", required_argument, NULL, 'K'},
    {"once", no_argument, NULL, '1'},
    {"calibration", required_argument, NULL, 'C'},
    {"list", no_argument, NULL, 'L'},
    {"run", required_argument, NULL, 'N'},
    {"monotonic", no_argument, NULL, 'm'},
    {"rfc3339", no_argument, NULL, '3'},
    {"version", no_argument, NULL, 'V'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static const struct command {
    const char *name;
    const char *options; /* the letters above that it takes */
    command_function *run;
} commands[] = {
    {"status", "sj", command_status},        {"check", "sj", command_check},
    {"clocks", "sj", command_clocks},        {"watch", "sjic", command_watch},
    {"metrics", "sjo", command_metrics},     {"dump", "sj", command_dump},
    {"clients", "sj", command_clients},      {"run", "srRqjo", command_run},
    {"wait-sync", "swt", command_wait_sync}, {"record", "soTMK1", command_record},
    {"convert", "sjCLNm3", command_convert},
};

#define refuse(...)            \
    do {                       \
        complain(__VA_ARGS__); \
        exit(EXIT_USAGE);      \
    } while (0)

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

static long number_option(const char *name, long most)
{
    char *end;
    const long number = strtol(optarg, &end, 10);

    if (*end || number < 1)
        refuse("--%s '%s' is not allowed; use a whole number from 1", name, optarg);
    if (number > most)
        refuse("--%s '%s' is not allowed; use at most %ld", name, optarg, most);
    return number;
}

/* In powers of 1,024, as systemd reads a size. */
static int64_t size_option(const char *name)
{
    static const char units[] = "KMGT";
    char *unit;
    double bytes = strtod(optarg, &unit);

    unit += strspn(unit, " ");
    const char *found = *unit ? strchr(units, toupper((unsigned char)*unit)) : NULL;
    if (found) {
        bytes *= (double)(INT64_C(1024) << 10 * (found - units));
        unit++;
    }
    if ((*unit && !is_one_of(unit, strlen(unit), "b ib")) ||
        !(bytes >= FASTCLOCK_BLOCK_BYTES && bytes < 1e18))
        refuse("--%s '%s' is not allowed; use a size from 4K, such as 32M", name, optarg);
    return (int64_t)bytes;
}

static void take_option(struct request *request, int option, const char *word)
{
    switch (option) {
    case 's':
        setenv("FASTCLOCK_SEGMENT", optarg, 1); /* for the library, and for run's program */
        break;
    case 'j':
        request->json = true;
        break;
    case 'i':
        request->interval_ns = time_option("interval", NS_PER_MS, NS_PER_HOUR);
        break;
    case 'w':
        request->width_ns = time_option("width", 1, NS_PER_HOUR);
        break;
    case 't':
        request->timeout_ns = time_option("timeout", NS_PER_MS, 24 * NS_PER_HOUR);
        break;
    case 'c':
        request->count = number_option("count", LONG_MAX);
        break;
    case 'o':
        request->output_path = optarg;
        break;
    case 'r':
        if (!is_one_of(optarg, strlen(optarg), "plain ordered mixed"))
            refuse("--reads '%s' is not allowed; use plain, ordered or mixed", optarg);
        request->reads = optarg;
        break;
    case 'R':
        request->report = true;
        break;
    case 'q':
        request->quiet = true;
        break;
    case 'T':
        request->tolerance_ns = time_option("tolerance", 0, NS_PER_S);
        break;
    case 'M':
        request->max_bytes = size_option("max-size");
        break;
    case 'K':
        request->keep = number_option("keep", MOST_KEPT_FILES);
        break;
    case '1':
        request->once = true;
        break;
    case 'C':
        if (request->calibration_count == MOST_CALIBRATION_PATHS)
            refuse("--calibration is given too often; name the files' folder");
        request->calibration_paths[request->calibration_count++] = optarg;
        break;
    case 'L':
        request->list = true;
        break;
    case 'N':
        request->run = number_option("run", LONG_MAX);
        break;
    case 'm':
        request->monotonic = true;
        break;
    case '3':
        request->rfc3339 = true;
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

static void check_together(const struct command *command, const struct request *request,
                           const bool *given)
{
    for (const struct option *option = known; option->name; option++)
        if (given[option->val] && !strchr(command->options, option->val))
            refuse("%s does not take --%s (see --help)", command->name, option->name);
    if (command->run == command_run && !request->program)
        refuse("run needs a program (see --help)");
    if (command->run == command_run && !request->report && (given['j'] || given['o']))
        refuse("run does not take --%s without --report", given['j'] ? "json" : "output");
    if (command->run == command_record && !request->output_path)
        refuse("record needs --output FILE (see --help)");
    if (given['K'] && !given['M'])
        refuse("--keep needs --max-size");
    if ((given['L'] || given['N']) && !given['C'])
        refuse("--%s needs --calibration", given['L'] ? "list" : "run");
    if (command->run == command_convert && request->json && !request->list)
        refuse("convert takes --json only with --list");
    if (request->monotonic && request->rfc3339)
        refuse("monotonic time has no date, so --rfc3339 cannot go with --monotonic");
}

/* Release 0.1 accepted abbreviations that later options would make ambiguous. They keep their
 * meaning. */
static char *spelled_out(char *word)
{
    static const char *const meanings[][2] = {
        {"--c", "--count"}, {"--o", "--output"}, {"--r", "--reads"}, {"--re", "--reads"}};
    const size_t length = strcspn(word, "=");
    char *whole;

    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (strlen(meanings[i][0]) == length && strncmp(word, meanings[i][0], length) == 0 &&
            asprintf(&whole, "%s%s", meanings[i][1], word + length) > 0)
            return whole;
    return word;
}

/* Options may stand on either side of the command, but those after run's program are its own. */
command_function *parse_arguments(int argc, char **argv, struct request *request)
{
    const struct command *command = NULL;
    bool given[UCHAR_MAX + 1] = {false};

    *request = (struct request){
        .interval_ns = 250 * NS_PER_MS, .width_ns = INT64_MAX, .timeout_ns = INT64_MAX, .keep = 9};
    while (optind < argc && !request->program) {
        const char *word = argv[optind] = spelled_out(argv[optind]);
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
        } else if (command->run == command_convert && !request->input_path) {
            request->input_path = argv[optind++];
        } else {
            refuse("unexpected argument '%s' (see --help)", argv[optind]);
        }
    }
    if (!command)
        command = &commands[0];
    check_together(command, request, given);
    return command->run;
}
