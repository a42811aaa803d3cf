#!/usr/bin/env bats
# shellcheck source=tests/vm/synced.bash
. /vmtest/synced.bash

UNIT=systemd-timesyncd
PATIENCE=4200

setup_file() {
    start_world 75 "${FOR_HOURS[@]}"
}

@test "timesyncd is found, and needs no SourceError=" {
    known_within 100
    status_is '.utc.source == "timesyncd"'
    sleep 300
    is_steady 'as its polls grow' 3600
}

@test "a leap second" { survives_the_leap_second; }
@test "a step, a suspend, a pause, a change of rate, lost servers and a kill" { survives_everything; }
@test "no interval missed the truth" { none_missed_the_truth; }
