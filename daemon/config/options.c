#include "options.h"

#include <argp.h>
#include <errno.h>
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

static error_t take_option(int key, char *value, struct argp_state *state)
{
    struct options *options = state->input;

    switch (key) {
    case ARGP_KEY_INIT:
        state->err_stream = NULL; /* so that wrong usage gets one line, and no hint after it */
        return 0;
    case OPTION_SEGMENT:
        if (!*value)
            refuse("--segment needs a path");
        options->segment_path = value;
        return 0;
    case OPTION_CHECK_CONFIG:
        options->check_config = true;
        options->config_path = value ? value : options->config_path;
        return 0;
    case ARGP_KEY_ARG:
        if (!options->check_config || options->config_path)
            refuse("unexpected argument '%s' (see --help)", value);
        /* fall through */
    case OPTION_CONFIG:
        options->config_path = value;
        return 0;
    case OPTION_VERSION:
        puts("fastclockd " FASTCLOCK_VERSION);
        exit_after_output();
    case 'h':
        argp_state_help(state, stdout, ARGP_HELP_STD_HELP & ~ARGP_HELP_EXIT_OK);
        exit_after_output();
    default:
        if (key < OPTION_SETTING || key >= OPTION_SETTING + SETTINGS)
            return ARGP_ERR_UNKNOWN;
        take_setting(options, (enum setting)(key - OPTION_SETTING), value);
        return 0;
    }
}

struct options options_parse(int argc, char **argv)
{
    enum {
        OWN_ROWS = 6
    };
    struct argp_option known[OWN_ROWS + SETTINGS + 1] = {
        {"segment", OPTION_SEGMENT, "PATH", 0, "where to publish (" FASTCLOCK_DEFAULT_SEGMENT ")"},
        {"config", OPTION_CONFIG, "FILE", 0, "settings (" DEFAULT_CONFIG ", if present)"},
        {"check-config", OPTION_CHECK_CONFIG, "FILE", OPTION_ARG_OPTIONAL,
         "try the settings, print them and exit"},
        {"help", 'h', .doc = "show this text"},
        {"version", OPTION_VERSION, .doc = "show the version"},
        {.doc = "These override the configuration file:"},
    };
    const struct argp parser = {known, take_option,
                                .doc = "Publishes the kernel's time in shared memory, for programs "
                                       "to read from the CPU's counter."};
    struct options options = {.segment_path = secure_getenv("FASTCLOCK_SEGMENT")};

    if (!options.segment_path || !*options.segment_path)
        options.segment_path = FASTCLOCK_DEFAULT_SEGMENT;
    for (int i = 0; i < SETTINGS; i++)
        known[OWN_ROWS + i] = (struct argp_option){setting_names[i].flag, OPTION_SETTING + i,
                                                   "VALUE", .doc = setting_names[i].allowed};
    argv[0] = "fastclockd"; /* argp begins its messages with this */
    if (argp_parse(&parser, argc, argv, ARGP_NO_HELP, NULL, &options) != 0)
        exit(EXIT_USAGE);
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
