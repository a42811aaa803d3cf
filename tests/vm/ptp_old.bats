#!/usr/bin/env bats
# Before Linux 6.12, the kernel cannot read a hardware clock against the raw clock.
# shellcheck source=tests/vm/ptp.bash
. /vmtest/ptp.bash

setup_file() {
    start_ptp_world 600
}

@test "on Linux 6.1 too, ptp4l is found, and the interval is at most 40 us wide" {
    [[ $(uname -r) == 6.1.* ]]
    start_both
    is_known_soon_after_the_lock
    sleep 30
    is_within 'on Linux 6.1' 100 40000
}

@test "true time holds through a step of the hardware clock" {
    phc_ctl -q near adj 0.0005 >/dev/null
    stays_known 'through a step' 40
}

@test "no interval missed the truth" { none_missed_the_truth; }
