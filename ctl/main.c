/* fastclockctl: the table of commands. */
#include "command_line.h"
#include "ctl/calibration/record.h"
#include "ctl/check/check.h"
#include "ctl/check/clocks.h"
#include "ctl/convert/convert.h"
#include "ctl/run/run.h"
#include "ctl/status/clients.h"
#include "ctl/status/dump.h"
#include "ctl/status/metrics.h"
#include "ctl/status/status.h"
#include "ctl/status/wait_sync.h"
#include "ctl/status/watch.h"
#include "output.h"

/* In the order of the help. The first is the default. */
static const struct command *const commands[] = {
    &status_command,  &check_command,   &clocks_command,    &clients_command,
    &watch_command,   &metrics_command, &wait_sync_command, &record_command,
    &convert_command, &dump_command,    &run_command,       NULL,
};

int main(int argc, char **argv)
{
    static struct arguments arguments;
    const struct command *command = parse_command_line(argc, argv, commands, &arguments);

    return flush_output(command->run(&arguments));
}
