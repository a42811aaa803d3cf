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

@test "following the host's own clock, it tells the kernel a bound, which is not taken" {
    systemctl stop ntpsec
    echo 'refclock local' >/etc/ntpsec/ntp.conf
    "$UPSET" step 5000000000 >/dev/null
    systemctl start ntpsec
    sleep 1200
    forget_everything
    "$TRUTH" watch 600 | json_is '.known == 0'
    "$CTL" check | grep -E '^ok +ntp +synchronised'
}

# After the suspend and the pause, true time is unknown for hours.
@test "no interval missed the truth" { none_missed_the_truth 0.1; }
