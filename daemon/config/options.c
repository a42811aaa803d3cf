#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>

#include "common/text.h"
#include "daemon/system/log.h"
#include "settings.h"

enum {
    OPTION_SETTING = 256,
    OPTION_SEGMENT = OPTION_SETTING + SETTINGS,
    OPTION_CONFIG,
    OPTION_CHECK_CONFIG,
    OPTION_VERSION
};

static const char usage[] =
    "Usage: fastclockd [OPTION]...\n"
    "Publishes the kernel's time in shared memory, for programs to read from the CPU's counter.\n"
    "\n"
    "  --segment PATH          where to publish (" FASTCLOCK_DEFAULT_SEGMENT ")\n"
    "  --config FILE           settings (" DEFAULT_CONFIG ", if present)\n"
    "  --check-config [FILE]   try the settings, print them and exit\n"
    "  -h, --help              show this text\n"
    "  --version               show the version\n"
    "\n"
    "These override the configuration file:\n"
    "  --cpu N                 the CPU to run on (auto: an allowed one that is not isolated)\n"
    "  --counter POLICY        auto, force or off (auto)\n"
    "  --epoch TIME            the longest epoch, 2ms to 100ms (16ms)\n"
    "  --coarse-interval TIME  the coarse clocks' tick, 100us to 100ms (off)\n"
    "  --history TIME          how long counter values stay convertible, 1s to 1h (1min)\n"
    "  --max-drift RATE        how far the oscillator can wander, for true time (auto)\n"
    "  --source-error TIME     the error that the time daemon's own bound leaves out (off)\n"
    "  --time-source NAME      auto, ptp4l, phc, chrony, timesyncd, kernel or off (auto)\n"
    "  --ptp-socket PATH       ptp4l's read-only socket (auto)\n"
    "  --ptp-domain N          its domain, 0 to 255 (auto)\n"
    "  --phc-device PATH       a cloud's hardware clock (auto: AWS's, if it is there)\n";

#define refuse(...)             \
    do {                        \
        log_error(__VA_ARGS__); \
        exit(EXIT_USAGE);       \
    } while (0)

void exit_after_output(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        exit(EXIT_SUCCESS);
    log_error("cannot write the output: %s", strerror(errno));
    exit(EXIT_FAILURE);
}

static void take_setting(struct options *options, enum setting setting, const char *value)
{
    struct settings trial = default_settings;

    if (!*value || !settings_set(&trial, setting, value))
        refuse("--%s '%s' is not allowed; use %s", setting_names[setting].flag, value,
               setting_names[setting].allowed);
    options->flags[setting] = value;
}

struct options options_parse(int argc, char **argv)
{
    struct option known[SETTINGS + 6] = {
        [SETTINGS] = {"segment", required_argument, NULL, OPTION_SEGMENT},
        {"config", required_argument, NULL, OPTION_CONFIG},
        {"check-config", optional_argument, NULL, OPTION_CHECK_CONFIG},
        {"version", no_argument, NULL, OPTION_VERSION},
        {"help", no_argument, NULL, 'h'},
    };
    struct options options = {.segment_path = secure_getenv("FASTCLOCK_SEGMENT")};
    int option;

    if (!options.segment_path || !*options.segment_path)
        options.segment_path = FASTCLOCK_DEFAULT_SEGMENT;
    for (int i = 0; i < SETTINGS; i++)
        known[i] =
            (struct option){setting_names[i].flag, required_argument, NULL, OPTION_SETTING + i};

    while ((option = getopt_long(argc, argv, ":h", known, NULL)) != -1) {
        switch (option) {
        case OPTION_SEGMENT:
            options.segment_path = optarg;
            break;
        case OPTION_CHECK_CONFIG:
            options.check_config = true;
            options.config_path = optarg ? optarg : options.config_path;
            break;
        case OPTION_CONFIG:
            options.config_path = optarg;
            break;
        case OPTION_VERSION:
            puts("fastclockd " FASTCLOCK_VERSION);
            exit_after_output();
        case 'h':
            fputs(usage, stdout);
            exit_after_output();
        case ':':
            refuse("%s needs a value (see --help)", argv[optind - 1]);
        case '?':
            if (optopt > 0 && optopt < OPTION_SETTING)
                refuse("unknown option '-%c' (see --help)", optopt);
            refuse("unknown option '%s' (see --help)", argv[optind - 1]);
        default:
            take_setting(&options, (enum setting)(option - OPTION_SETTING), optarg);
        }
    }
    if (options.check_config && !options.config_path && optind < argc)
        options.config_path = argv[optind++];
    if (optind < argc)
        refuse("unexpected argument '%s' (see --help)", argv[optind]);
    if (!*options.segment_path)
        refuse("--segment needs a path");
    return options;
}

bool options_settings(const struct options *options, struct settings *settings)
{
    const char *path = options->config_path ? options->config_path : DEFAULT_CONFIG;
    struct settings fresh = default_settings;
    struct config_error error;
    char history[32], epoch[32];

    if (!config_load(path, !options->config_path, &fresh, &error)) {
        if (error.line > 0)
            log_error("%s:%d: %s", path, error.line, error.text);
        else
            log_error("%s: %s", path, error.text);
        return false;
    }
    for (enum setting setting = 0; setting < SETTINGS; setting++)
        if (options->flags[setting])
            settings_set(&fresh, setting, options->flags[setting]);

    if (settings_history_capacity(&fresh) == 0) {
        log_error("History=%s with Epoch=%s needs over a million records; shorten the history or "
                  "lengthen the epoch",
                  duration_text(fresh.history_ns, history, sizeof history),
                  duration_text(fresh.epoch_ns, epoch, sizeof epoch));
        return false;
    }
    *settings = fresh;
    return true;
}
