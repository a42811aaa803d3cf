#!/usr/bin/env bats
# A guest with no high-resolution timers, whose kernel lists every clocksource, fit or not.
# shellcheck source=tests/vm/guest.bash
. /vmtest/guest.bash

SOURCES=/sys/devices/system/clocksource/clocksource0

@test "a TSC that the kernel has demoted is called unstable" {
    eventually grep 'jiffies tsc *$' "$SOURCES/available_clocksource"
    install_and_start
    status_is '.daemon.verdict == "unstable"'
}

@test "on jiffies it is ready, on the kernel's clock, with the true reason and no jumps" {
    "$UPSET" clocksource jiffies
    printf '%s\n' '[Clock]' Counter=force CoarseInterval=1ms >/etc/fastclock/fastclockd.conf
    systemctl restart fastclockd
    sleep 2
    status_is '.reason == "counter_unfit" and .daemon.verdict == "kernel_too_coarse"
        and .events.counter_jumps == 0 and .daemon.coarse_interval_ns == 0'
    readers_are slow
    run -1 fastclockctl check
    [[ $output == *"moves only once a jiffy"* ]]
}

@test "the daemon follows the kernel again once that has a real clocksource" {
    "$UPSET" clocksource hpet
    eventually readers_are fast
}
