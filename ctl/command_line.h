/* Splitting the command line into a command, its options and its operands; and the help. */
#ifndef FASTCLOCK_CTL_COMMAND_LINE_H
#define FASTCLOCK_CTL_COMMAND_LINE_H

#include "command.h"

/* `commands` ends with a null pointer, and the first is the default. This ends the process after
 * wrong usage, --help or --version. */
const struct command *parse_command_line(int argc, char **argv,
                                         const struct command *const *commands,
                                         struct arguments *arguments);

#endif
