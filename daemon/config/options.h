/* The command line, and the settings that it and the configuration file give together. */
#ifndef FASTCLOCK_DAEMON_CONFIG_OPTIONS_H
#define FASTCLOCK_DAEMON_CONFIG_OPTIONS_H

#include "settings.h"

#define EXIT_USAGE 2

struct options {
    const char *segment_path;
    const char *config_path; /* null for the default, which may be missing */
    const char *flags[SETTINGS];
    bool check_config;
};

/* Exits for --help, --version and wrong usage. */
struct options options_parse(int argc, char **argv);

/* Exits with success, unless what was printed could not be written. */
_Noreturn void exit_after_output(void);

/* Reads the file, and applies the flags over it. Logs why not, and then leaves *settings alone. */
bool options_settings(const struct options *options, struct settings *settings);

#endif
