/* What a command of fastclockctl declares about itself, and what it is given. */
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

#endif
