#!/usr/bin/env bats
# A guest whose kernel runs on the TSC, with all that is too long for basic.bats. The tests
# follow on from each other.
# shellcheck source=tests/vm/guest.bash
. /vmtest/guest.bash

is_preloaded() {
    LD_PRELOAD=libfastclock-preload.so grep -q /run/fastclock/clock /proc/self/maps
}

@test "an upgrade from the last release costs running clients nothing, and keeps LD_PRELOAD" {
    dpkg -i /vmtest/release/*.deb
    systemctl enable --now fastclockd
    open_readers /vmtest/release/readers 2 2
    eventually readers_are fast
    is_preloaded
    pid=$(daemon_pid)
    dpkg -i /vmtest/current/*.deb
    eventually status_is ".fast and .daemon.pid != $pid"
    eventually readers_are fast
    grep -q 'libfastclock-client.*deleted' "/proc/$READERS_PID/maps"
    is_preloaded
}

@test "idle, it adds no iowait on a kernel before 6.15" {
    sync
    eventually nothing_waits_for_io
    note "$(head -n 1 /proc/pressure/io)"
}

@test "slews are followed" {
    eventually status_is '.fast and .daemon.epoch_ns < 17e6'
    epoch_ns=$(status_of .daemon.epoch_ns)
    for ppm in 5000 0 83333 0 -83333 0; do
        noting "$UPSET" slew "$ppm" "$epoch_ns"
    done
}

@test "small changes of rate are followed, by a measure that a stale snapshot fails" {
    for ppm in 1 50 -450; do
        noting "$UPSET" trim "$ppm"
    done
    run -1 "$UPSET" trim -445 snapshot
    [[ $output == *'it drifted'* ]]
    "$UPSET" trim 0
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
    "$CTL" dump --json | json_is '.timeline.offset_ns.boottime > 1e9'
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

# The emulator itself waits for the host's cores, so this asks far less than the benchmark.
misses_few_epochs_under_load() {
    local missed epochs spinners=()
    missed=$(status_of .events.missed_epochs)
    for cpu in 0 1 0 1 0 1 0 1; do
        # In the daemon's own cgroup: between groups the scheduler shares a CPU out, whatever the priority.
        # shellcheck disable=SC2016
        timeout 8 taskset -c "$cpu" nice -n -20 sh -c 'echo $$ >"$0"; while :; do :; done' \
            /sys/fs/cgroup/system.slice/fastclockd.service/cgroup.procs 3>&- &
        spinners+=($!)
    done
    wait "${spinners[@]}" || true
    eventually status_is .fast
    missed=$(($(status_of .events.missed_epochs) - missed))
    epochs=$((8000000000 / $(status_of .daemon.epoch_ns)))
    note "$missed of $epochs epochs missed"
    ((missed * 10 < epochs))
}

@test "the daemon keeps publishing under 4 busy processes a core, which at idle priority it would not" {
    misses_few_epochs_under_load
    mkdir /run/systemd/system/fastclockd.service.d
    printf '[Service]\nWatchdogSec=0\n' >/run/systemd/system/fastclockd.service.d/patient.conf
    systemctl daemon-reload
    systemctl restart fastclockd
    chrt --idle --pid 0 "$(daemon_pid)"
    run ! misses_few_epochs_under_load
    rm -r /run/systemd/system/fastclockd.service.d
    systemctl daemon-reload
    systemctl restart fastclockd
}

@test "a real-time loop on its CPU stops the coarse clocks for at most 250 ms, and it goes back" {
    configure CPU=1 CoarseInterval=1ms
    eventually status_is '.daemon.cpu == 1 and .daemon.coarse_interval_ns == 1e6'
    pid=$(daemon_pid)
    stood_ms=$(/vmtest/hog 1 5)
    note "they stood for $stood_ms ms"
    ((stood_ms <= 250))
    journal_has cpu 'another task has taken CPU 1'
    eventually status_is ".daemon.cpu == 1 and .daemon.pid == $pid"
}

@test "the coarse clocks stop for no longer if the daemon is killed under a real-time loop" {
    stood_ms=$(/vmtest/hog 1 3 "$(daemon_pid)")
    note "they stood for $stood_ms ms"
    ((stood_ms <= 250))
    eventually status_is .fast
    configure
}

@test "the metrics timer is off until it is enabled, and then writes the file" {
    file=/var/lib/prometheus/node-exporter/fastclock.prom
    run ! systemctl is-active fastclock-metrics.timer
    install -d -o nobody "${file%/*}"
    systemctl enable --now fastclock-metrics.timer
    eventually grep -x 'fastclock_daemon_up 1' "$file"
    grep '^fastclock_metrics_timestamp_seconds' "$file"
}

@test "the recorder is off until it is enabled, and then saves what can be converted" {
    run ! systemctl is-active fastclock-record
    systemctl enable --now fastclock-record
    eventually test -s /var/lib/fastclock/calibration
    systemctl restart fastclock-record
    systemctl disable --now fastclock-record
    "$CTL" convert --calibration /var/lib/fastclock --list --json |
        json_is '.runs | length == 1 and .[0].end_realtime_ns / 1e9 > now - 60'
    { "$CTL" audit --json --at "@$(($(date +%s) - 10))" || true; } | json_is '.seconds.unknown == 1'
    journalctl --quiet -u fastclock-record | lacks -E 'fastclockctl: (cannot|nothing)'
}

@test "removal leaves clients on the kernel's clock" {
    dpkg --remove fastclock
    eventually readers_are slow
    dpkg --purge fastclock libfastclock-client1
    readers_are slow
    [[ ! -e /run/fastclock && ! -e /etc/fastclock ]]
}
