#!/usr/bin/env bats
# A guest with VMClock, which its hypervisor really stops, and saves and restores.
# shellcheck source=tests/vm/synced.bash
. /vmtest/synced.bash

UNIT=chrony

setup_file() {
    udevadm settle # which loads VMClock's driver
    chgrp daemon /dev/vmclock0
    chmod 640 /dev/vmclock0
    start_world 600
}

is_watching_vmclock() {
    grep /dev/vmclock0 "/proc/$(daemon_pid)/maps"
}

rtc_lead_s() {
    echo $(($(</sys/class/rtc/rtc0/since_epoch) - $(cut -d . -f 1 /proc/uptime)))
}

# Left with its old samples, chrony fits a wild rate to them and takes minutes to recover, which
# chrony.bats has time for. It ignores a request for a burst while another is under way.
ask_the_servers() {
    chronyc reset sources
    start_servers
    for _ in {1..20}; do
        chronyc burst 4/4
        ! "$CTL" wait-sync --width 100ms --timeout 3s || return 0
    done
    return 1
}

# loses_utc_within REQUEST TIME: the servers are away meanwhile, since only the RTC can tell us afterwards
# how much time has passed.
loses_utc_within() {
    local lead_s
    known_within 30 100ms
    systemctl stop servers
    # The kernel overwrites the RTC within 2 s of first being synchronised, which would hide a pause.
    sleep 4
    "$TRUTH" excuse 1
    lead_s=$(rtc_lead_s)
    note "hypervisor: $1"
    until (($(rtc_lead_s) > lead_s + 2)); do sleep 0.02; done
    sleep "$2"
    status_is '.utc.reason == "awaits_update"'
    "$TRUTH" skip $(($(rtc_lead_s) - lead_s))
    "$TRUTH" excuse 0
    sleep 2
    ask_the_servers
}

@test "installing the package lets the daemon watch VMClock, and another group still read it" {
    eventually journal_has utc 'watching VMClock'
    is_watching_vmclock
    setpriv --reuid daemon --regid daemon --clear-groups sh -c 'test -r /dev/vmclock0 && ! test -w /dev/vmclock0'
}

@test "a VMClock that cannot be read is reported once, and one that udev adds later is watched" {
    chmod 600 /dev/vmclock0
    systemctl restart fastclockd
    eventually journal_has utc 'cannot read /dev/vmclock0 (Permission denied)'
    sleep 2
    [[ $(journal_has utc /dev/vmclock0 | wc -l) == 1 ]]
    modprobe --remove ptp_vmclock
    sleep 1
    modprobe ptp_vmclock
    eventually is_watching_vmclock
    [[ $(stat -c %G /dev/vmclock0) == root ]]
    run ! journal_has utc 'No such file'
}

@test "TimeSource=off lets go of it" {
    configure TimeSource=off
    eventually status_is '.utc.reason == "off"'
    eventually sh -c "! grep vmclock /proc/$(daemon_pid)/maps"
    configure
    eventually is_watching_vmclock
    ask_the_servers
}

@test "after a stop of 5 s, true time is unknown within a second" { loses_utc_within 'stop for 5 s' 1; }

# The request takes a moment to reach the hypervisor, and that counts against the daemon.
@test "stops of 50 ms, 0.2 s and 1.5 s are each seen within a second" {
    for length in 0.05 0.2 1.5 0.05; do
        sleep 6
        pauses=$(status_of .events.pauses)
        read -r asked _ </proc/uptime
        note "hypervisor: stop for $length s"
        eventually status_is ".events.pauses == $pauses + 1"
        journalctl --output json FASTCLOCK_EVENT=pause |
            jq -s "(last.__MONOTONIC_TIMESTAMP | tonumber) / 1e6 - $asked" >took
        note "seen $(cat took) s after the request"
        json_is '. < 1.25' took
    done
    ask_the_servers
}

@test "busy programs raise no false alarm" {
    pauses=$(status_of .events.pauses)
    for _ in {1..4}; do
        timeout 40 sh -c 'while :; do :; done' 3>&- &
    done
    sleep 41
    status_is ".events.pauses == $pauses"
}

@test "with no RTC it needs GuestPauses=never, and even then VMClock shows a restore at once" {
    known_within 30 100ms
    mkdir -p /run/systemd/system/fastclockd.service.d
    printf '[Service]\nInaccessiblePaths=/sys/class/rtc\n' >/run/systemd/system/fastclockd.service.d/no-rtc.conf
    systemctl daemon-reload
    systemctl restart fastclockd
    sleep 9
    status_is '.utc.reason == "no_witness"'
    "$CTL" status | grep 'GuestPauses=never, which vouches'
    configure GuestPauses=never
    loses_utc_within restore 0.03
}

@test "after a suspend whose length the kernel misjudges, it waits for a new sample" {
    known_within 30 100ms
    systemctl stop servers
    rtcwake --mode mem --seconds 3
    sleep 1
    status_is '.utc.reason == "awaits_update"'
    ask_the_servers
}

@test "no interval missed the truth" {
    known_within 30 100ms
    sleep 3
    none_missed_the_truth 0.1
}
