#!/usr/bin/env bats
# The next boot of criu.bats's disk.
# shellcheck source=tests/vm/criu.bash
. /vmtest/criu.bash

@test "the programs are restored after a reboot, with another History=" {
    systemctl start fastclockd
    "$CTL" dump --json | json_is '.timeline.history_capacity > 50000'
    restore_all_and_check
}
