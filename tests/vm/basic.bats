#!/usr/bin/env bats
# The short guest, which CI runs: the Debian packages and the real unit, on a kernel that runs on the
# TSC. The tests follow on from each other.
# shellcheck source=tests/vm/guest.bash
. /vmtest/guest.bash

@test "with nothing installed, an embedded clock follows steps, slews, a suspend and the kernel's clocksource" {
    export FASTCLOCK_TEST_EMBED=1
    dpkg-deb --extract /vmtest/current/libfastclock-client1_*.deb library
    open_readers env "LD_LIBRARY_PATH=$PWD/library/usr/lib/x86_64-linux-gnu" "$READERS" 2 2
    eventually readers_are fast
    for ns in 1000000 3600000000000 946728000000000000; do
        "$UPSET" step "$ns"
        "$UPSET" step "-$ns"
    done >took
    note "steps were followed in a median of $(sort -n took | sed -n 3p) us"
    for ppm in 5000 83333 0; do
        noting "$UPSET" slew "$ppm" 16000000
    done
    rtcwake --mode mem --seconds 2
    eventually readers_are fast
    "$UPSET" clocksource hpet
    eventually readers_are slow
    "$UPSET" clocksource tsc
    eventually readers_are fast
}

@test "status, check and run work as installed" {
    install_and_start
    eventually fastclockctl status
    status_is '.daemon.verdict == "clocksource" and .daemon.waits_with == "io_uring"'
    systemctl show --value --property StatusText fastclockd | grep 'Clients read the counter'
    fastclockctl check
    fastclockctl run -- grep -q /run/fastclock/clock /proc/self/maps
}

@test "the daemon runs as its own user, with no capability and a filter" {
    pid=$(daemon_pid)
    [[ $(stat -c %U "/proc/$pid") == fastclock ]]
    grep -E '^CapEff:\s+0+$' "/proc/$pid/status"
    grep -E '^Seccomp:\s+2$' "/proc/$pid/status"
    journal_has life 'real-time priority'
    note "$(systemd-analyze security --threshold=15 fastclockd | tail -n 1)"
}

@test "steps are followed when the daemon wakes, not at the next epoch" {
    configure Epoch=100ms
    eventually status_is '.fast and .daemon.epoch_ns > 45e6'
    steps=$(status_of .events.steps)
    for ns in 1000000 3600000000000 946728000000000000 1000000000 7000000; do
        "$UPSET" step "$ns"
        "$UPSET" step "-$ns"
    done >took
    median=$(sort -n took | sed -n 5p)
    note "followed in a median of $median us, with an epoch of $(status_of '.daemon.epoch_ns / 1000 | floor') us"
    ((median < 10000))
    status_is ".events.steps == $steps + 10"
    journal_has step 'realtime +3600.000000000 s'
    configure
}

@test "running clients carry on through a restart, a kill and a stop" {
    inode=$(stat -c %i /run/fastclock/clock)
    systemctl restart fastclockd
    eventually readers_are fast
    systemctl kill --signal KILL fastclockd
    eventually journal_has restart died
    eventually readers_are fast
    systemctl stop fastclockd
    eventually readers_are slow
    systemctl start fastclockd
    eventually readers_are fast
    [[ $(stat -c %i /run/fastclock/clock) == "$inode" ]]
    status_is '.events.restarts >= 3'
}

@test "the watchdog ends a hung daemon, which frees the coarse clocks" {
    configure CoarseInterval=10ms
    eventually status_is '.daemon.coarse_interval_ns == 1e7'
    pid=$(daemon_pid)
    kill -STOP "$pid"
    eventually status_is ".fast and .daemon.pid != $pid"
    journalctl -u fastclockd | grep -i 'watchdog timeout'
    configure
}

@test "reload fails on a bad file, and the running settings stand" {
    pid=$(daemon_pid)
    run ! configure Counter=off Epoch=soon
    eventually journal_has life 'fastclockd.conf:3: Epoch=soon'
    eventually status_is ".fast and .daemon.pid == $pid"
    configure
}

@test "clients are fast again after the unit's directory is deleted" {
    eventually readers_are fast # a program that finds no folder at its first call never looks again
    rm -r /run/fastclock
    eventually status_is .fast
    eventually readers_are fast
}
