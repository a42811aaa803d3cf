#!/usr/bin/env bats
# A guest whose kernel has marked the TSC unstable and taken HPET. It has 1,100 possible CPUs.
# shellcheck source=tests/vm/guest.bash
. /vmtest/guest.bash

@test "auto leaves the counter alone, and the unit still starts" {
    grep -x hpet /sys/devices/system/clocksource/clocksource0/current_clocksource
    install_and_start
    run -1 fastclockctl status
    [[ $output == *'marked tsc unstable'*'Counter=force'* ]]
    run -1 fastclockctl check
}

@test "force uses it, and follows HPET's time" {
    readers_are slow
    configure Counter=force
    eventually readers_are fast
    eventually status_is '.fast and .daemon.verdict == "forced"'
    note "bound on HPET: $(status_of .error_bound_ns) ns"
    "$UPSET" step 3600000000000
    noting "$UPSET" slew 5000 "$(status_of .daemon.epoch_ns)"
}

@test "by default an unmodified program's clock calls are served, in place of HPET's" {
    eventually status_is .fast
    # shellcheck disable=SC2016
    fastclockctl run --report --json --output /tmp/report bash -c 'for _ in {1..1000}; do : "$EPOCHREALTIME"; done'
    json_is '.reads == "auto" and .clocks.realtime.fast_calls > 0' /tmp/report
    note "a preloaded call / libc's on HPET: $(jq -c '.call_ns | {ordered: (.ordered / .libc), plain: (.plain / .libc)}' /tmp/report)"
}

@test "off sends clients back" {
    eventually readers_are fast
    configure Counter=off
    eventually readers_are slow
}

@test "CPU= works with over 1,024 possible CPUs" {
    grep -x 0-1099 /sys/devices/system/cpu/possible
    configure CPU=1
    eventually status_is '.daemon.cpu == 1'
}
