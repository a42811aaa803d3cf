/* The commands of fastclockctl: what each declares about itself, and how it reads its options. */
#ifndef FASTCLOCK_CTL_COMMAND_H
#define FASTCLOCK_CTL_COMMAND_H

#include "common/ns.h"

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

/* Each is in the file of its name. */
extern const struct command audit_command, check_command, clients_command, clocks_command,
    convert_command, dump_command, metrics_command, record_command, run_command, status_command,
    wait_sync_command, watch_command;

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

#endif
