#!/usr/bin/env bats
# A guest whose kernel runs on the TSC. The tests follow on from each other.
# shellcheck source=tests/vm/guest.bash
. /vmtest/guest.bash

@test "install, enable, status" {
    dpkg -i /vmtest/first/*.deb
    systemctl enable --now fastclockd
    eventually fastclockctl status
    status_is '.daemon.verdict == "clocksource" and .daemon.waits_with == "io_uring"'
    systemctl show --value --property StatusText fastclockd | grep 'Clients read the counter'
    fastclockctl check
    fastclockctl run -- grep -q /run/fastclock/clock /proc/self/maps
}

@test "it runs as its own user, with no capability, no network and a filter" {
    pid=$(daemon_pid)
    [[ $(stat -c %U "/proc/$pid") == fastclock ]]
    grep -E '^CapEff:\s+0+$' "/proc/$pid/status"
    grep -E '^Seccomp:\s+2$' "/proc/$pid/status"
    [[ $(readlink "/proc/$pid/ns/net") != "$(readlink /proc/1/ns/net)" ]]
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

@test "slews are followed" {
    eventually status_is '.fast and .daemon.epoch_ns < 17e6'
    epoch_ns=$(status_of .daemon.epoch_ns)
    for ppm in 1 0 50 0 -500 0 83333 0 -83333 0; do
        said=$("$UPSET" slew "$ppm" "$epoch_ns") || { note "$said"; false; }
        note "$said"
    done
}

@test "the TAI offset is followed" {
    "$UPSET" tai 37
}

@test "a leap second is inserted" {
    "$UPSET" leap 1
}

@test "a leap second is deleted" {
    "$UPSET" leap -1
}

@test "a switch of clocksource is noticed, and auto follows the kernel's judgement" {
    "$UPSET" clocksource hpet
    # The emulated CPU does not call its counter invariant.
    eventually status_is '.reason == "counter_unfit" and .daemon.verdict == "not_invariant"'
    eventually readers_are slow
    journal_has verdict 'runs on hpet'
    "$UPSET" clocksource tsc
    eventually readers_are fast
}

@test "a suspend is followed" {
    grep -q mem /sys/power/state 2>/dev/null || skip 'this kernel cannot suspend'
    rtcwake --mode mem --seconds 3
    eventually journal_has step 'boottime +'
    eventually readers_are fast
    "$UPSET" step 0
    "$CTL" dump --json | jq -e '.timeline.offset_ns.boottime > 1e9'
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

@test "the daemon leaves a CPU that goes offline, and returns with it" {
    configure CPU=1
    eventually status_is '.daemon.cpu == 1'
    echo 0 >/sys/devices/system/cpu/cpu1/online
    eventually status_is '.fast and .daemon.cpu == 0'
    echo 1 >/sys/devices/system/cpu/cpu1/online
    eventually status_is '.fast and .daemon.cpu == 1'
    configure
}

@test "it keeps publishing under 4 busy processes a core" {
    missed=$(status_of .events.missed_epochs)
    spinners=()
    for _ in {1..8}; do
        timeout 20 sh -c 'while :; do :; done' 3>&- &
        spinners+=($!)
    done
    wait "${spinners[@]}" || true
    missed=$(($(status_of .events.missed_epochs) - missed))
    epochs=$((20000000000 / $(status_of .daemon.epoch_ns)))
    note "$missed of $epochs epochs missed"
    # The emulator itself waits for the host's cores, so this asks far less than the benchmark.
    ((missed * 10 < epochs))
}

@test "an upgrade under running clients costs them nothing" {
    eventually readers_are fast
    pid=$(daemon_pid)
    dpkg -i /vmtest/second/*.deb
    eventually status_is ".fast and .daemon.pid != $pid"
    eventually readers_are fast
    grep -q 'libfastclock-client.*deleted' "/proc/$READERS_PID/maps"
}

@test "removal leaves clients on the kernel's clock" {
    dpkg --remove fastclock
    eventually readers_are slow
    dpkg --purge fastclock libfastclock-client1
    readers_are slow
    [[ ! -e /run/fastclock && ! -e /etc/fastclock ]]
}
