#ifndef FASTCLOCK_CTL_COMMAND_H
#define FASTCLOCK_CTL_COMMAND_H

#include "common/ns.h"

/* What a command of fastclockctl declares about itself, and what it is given. */

struct command_option {
    const char *name;
    const char *value; /* what the help calls it, such as "TIME"; null if it takes none */
    const char *help;
};

#define JSON_OPTION                \
    {                              \
        "json", NULL, "print JSON" \
    }

enum operands {
    NO_OPERAND,
    FILE_OPERAND,    /* at most one */
    PROGRAM_OPERANDS /* all that follows the first is the program's own */
};

struct given_option {
    const char *name;
    const char *value;
};

struct arguments {
    const char *segment_path;
    struct given_option *options; /* in the order given, and ended by one with no name */
    char **operands;              /* null if there are none */
};

struct command {
    const char *name;
    const char *summary;
    enum operands operands;
    const char *operands_text;            /* for the help */
    const struct command_option *options; /* ended by one with no name; all take --segment too */
    int (*run)(const struct arguments *arguments); /* returns the exit status */
};

/* The values of a command's options. If one is given twice, the last counts. Each of these ends the
 * process if a value is not allowed. */

bool has_option(const struct arguments *arguments, const char *name);

/* Null if it was not given. */
const char *text_option(const struct arguments *arguments, const char *name);

/* These return `otherwise` if it was not given. */
int64_t time_option(const struct arguments *arguments, const char *name, int64_t least_ns,
                    int64_t most_ns, int64_t otherwise);
/* From 1. */
long number_option(const struct arguments *arguments, const char *name, long most, long otherwise);
/* From 4K, in powers of 1,024, as systemd reads a size. */
int64_t size_option(const struct arguments *arguments, const char *name, int64_t otherwise);

/* fastclockctl clients: the processes that map the segment, from /proc. */

extern const struct command clients_command;

/* fastclockctl metrics: Prometheus text, for node_exporter's textfile collector. */

extern const struct command metrics_command;

/* fastclockctl status: are clients fast, and if not, why and what to do. */

extern const struct command status_command;

/* fastclockctl wait-sync: waits until the host knows UTC well enough. */

extern const struct command wait_sync_command;

/* fastclockctl watch: distance from the kernel, rate and events, as they happen. */

extern const struct command watch_command;

/* fastclockctl check: gathers the facts about this host, and prints the findings. */

extern const struct command check_command;

/* fastclockctl clocks: the resolution and the cost of every clock on this host. */

extern const struct command clocks_command;

/* fastclockctl run: a program, with the preload library. */

extern const struct command run_command;

/* fastclockctl convert: a line of output for every line of a list of counter values. */

extern const struct command convert_command;

/* fastclockctl record: follows the history into a calibration file. */

extern const struct command record_command;

#endif
