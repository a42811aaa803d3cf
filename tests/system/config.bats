#!/usr/bin/env bats
# The configuration file, the flags over it, and reload. The parser's own cases are unit tests.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

@test "--check-config prints what a file and the flags come to, and starts nothing" {
    printf '[Clock]\r\nEpoch = 8 ms\r\nHistory=2min\r\n' >a.conf
    run -0 "$FASTCLOCKD" --check-config a.conf --history 5min
    [[ $output == $'[Clock]\nCPU=auto\nCounter=auto\nEpoch=8ms\nCoarseInterval=off\nHistory=5min\nMaxDrift=auto\nSourceError=off\nTimeSource=auto\nPtpSocket=auto\nPtpDomain=auto\nPhcDevice=auto\nGuestPauses=auto' ]]
    [[ ! -e $FASTCLOCK_SEGMENT ]]
}

@test "the example file shows the true defaults" {
    sed 's/^#\([A-Z]\)/\1/' "$SOURCE/systemd/fastclockd.conf" | grep -v '^#' | grep . >a.conf
    "$FASTCLOCKD" --check-config /dev/null | diff - a.conf
}

@test "a bad file gets its name, its line and what is allowed" {
    printf '[Clock]\n\nCounter=yes please\n' >a.conf
    refuses 78 'a.conf:3: Counter=yes please is not allowed; use auto, force or off' "$FASTCLOCKD" --config a.conf --check-config
    refuses 78 'none.conf: cannot open it: No such file' "$FASTCLOCKD" --config none.conf
    refuses 78 '/dev/zero: the file is larger than 64 KiB' "$FASTCLOCKD" --config /dev/zero
    refuses 78 'Is a directory' "$FASTCLOCKD" --config .
    refuses 78 'needs over a million records' "$FASTCLOCKD" --config /dev/null --epoch 2ms --history 1h
}

@test "true time's keys take their units and names, and refuse anything unclear" {
    printf '[Clock]\nMaxDrift = 1.5 PPM\nSourceError=2 ms\nTimeSource=Chrony\n' >a.conf
    [[ $("$FASTCLOCKD" --check-config a.conf) == *$'\nMaxDrift=1.5ppm\nSourceError=2ms\nTimeSource=chrony\n'* ]]
    [[ $("$FASTCLOCKD" --check-config a.conf --max-drift 250ppb --source-error off --time-source auto) == *$'=0.25ppm\nSourceError=off\nTimeSource=auto\n'* ]]
    printf '[Clock]\nTimeSource=PTP4L\nPtpSocket="/run/my ptp"\nPtpDomain = 127\nPhcDevice=/dev/ptp_kvm # KVM\n' >a.conf
    [[ $("$FASTCLOCKD" --check-config a.conf) == *$'=ptp4l\nPtpSocket=/run/my ptp\nPtpDomain=127\nPhcDevice=/dev/ptp_kvm\n'* ]]
    [[ $("$FASTCLOCKD" --check-config a.conf --ptp-socket auto --ptp-domain 0 --phc-device Auto) == *$'=auto\nPtpDomain=0\nPhcDevice=auto\nGuestPauses=auto' ]]
    for line in GuestPauses={no,always} PtpDomain={256,-1,0x18} PhcDevice=ptp0 "PtpSocket=/$(printf %0107d 0)" TimeSource={ntpd,1,'chrony kernel'} MaxDrift={50,0ppm,-1ppm,'1,5ppm',1e3ppm,5%,100001ppm,ppm,off} SourceError={5,0,0s,-1ms,11s,'1,5ms'}; do
        printf '[Clock]\n%s\n' "$line" >a.conf
        refuses 78 "a.conf:2: $line is not allowed; use " "$FASTCLOCKD" --check-config a.conf
    done
    refuses 2 "--max-drift '5' is not allowed; use a rate" "$FASTCLOCKD" --max-drift 5
}

reload_with() {
    printf '%s\n' '[Clock]' "$@" >a.conf
    kill -HUP "$DAEMON"
}

@test "a reload applies every key under running clients, and a bad file changes nothing" {
    : >a.conf
    launch "$FASTCLOCKD" --config a.conf
    open_readers "$READERS" 2 0
    cpu=$(grep Cpus_allowed_list /proc/self/status | grep -oE '[0-9]+$')

    reload_with "CPU=$cpu" Epoch=50ms CoarseInterval=2ms History=30min
    applied=".fast and .daemon.cpu == $cpu and .daemon.epoch_ns > 25e6 and .daemon.coarse_interval_ns == 2e6"
    eventually status_is "$applied"
    "$CTL" dump --json | json_is '.timeline.history_capacity * 0.025 >= 1800'

    reload_with Epoch=4ms Counter=sometimes
    eventually logged 'a.conf:3: Counter=sometimes'
    reload_with Epoch=4ms CPU=1023
    eventually logged 'cannot pin to CPU 1023'
    sleep 0.3
    eventually status_is "$applied"

    reload_with Counter=off
    eventually status_is '.reason == "counter_off" and .daemon.coarse_interval_ns == 0'
    eventually readers_are slow
    reload_with
    eventually readers_are fast
    close_readers
    status_is '.events.restarts == 0'
}
