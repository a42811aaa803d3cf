#!/usr/bin/env bats
# shellcheck source=tests/vm/synced.bash
. /vmtest/synced.bash

UNIT=ntpsec
PATIENCE=20000

setup_file() {
    start_world 75 "${FOR_HOURS[@]}"
}

@test "ntpsec is read through the kernel" {
    known_within 1800
    status_is '.utc.source == "kernel"'
    is_steady 'as it settles' 2400
    is_steady 'settled' 1000
}

@test "a leap second" { survives_the_leap_second; }
@test "a step, a suspend, a pause, a change of rate, lost servers and a kill" { survives_everything; }

# After the suspend and the pause, true time is unknown for hours.
@test "no interval missed the truth" { none_missed_the_truth 0.1; }
