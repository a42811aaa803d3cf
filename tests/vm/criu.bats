#!/usr/bin/env bats
# shellcheck source=tests/vm/criu.bash
. /vmtest/criu.bash

setup_file() {
    install_and_start
}

@test "linked, preloaded, Go and Python programs are restored on the same boot" {
    checkpoint_all
    sleep 4
    restore_all_and_check
}

@test "the programs are checkpointed again, for the next boot" {
    checkpoint_all
    printf '%s\n' '[Clock]' History=20min >/etc/fastclock/fastclockd.conf
    sync
}
