#!/usr/bin/env bats
# shellcheck source=tests/vm/synced.bash
. /vmtest/synced.bash

UNIT=chrony
PATIENCE=1200

setup_file() {
    start_world 180 "${FOR_HOURS[@]}"
}

longest_poll_s() {
    chronyc -c sources | jq -sR 'split("\n") | map(split(",")[4] // 0 | tonumber) | pow(2; max)'
}

# is_narrow NAME SECONDS RATIO: against what chronyc implies, which is twice the sum of the offset, the
# dispersion and half the delay.
is_narrow() {
    for ((i = 0; i < $2 / 20; i++)); do
        chronyc -c tracking
        sleep 20
    done >tracked 3>&- &
    is_steady "$1" "$2"
    wait $!
    theirs=$(jq -sR 'split("\n")[:-1] | map(split(",") | (.[4] | tonumber | fabs) + (.[10] | tonumber) / 2
        + (.[11] | tonumber)) | add / length * 2e9 | floor' tracked)
    note "chronyc implies $theirs ns; its longest poll is $(longest_poll_s) s"
    json_is ".mean_width_ns <= $3 * $theirs" seen
}

@test "chrony is found, and the interval is at most 1.5 times chronyc's while polls are short" {
    known_within 30
    status_is '.utc.source == "chrony"'
    sleep 300
    is_narrow 'short polls' 600 1.5
}

@test "and at most 3 times once they have grown to 1,024 s" {
    until [[ $(longest_poll_s) == 1024 ]]; do
        (($("$TRUTH" left) > 2400))
        sleep 200
    done
    is_narrow 'long polls' 2000 3
}

@test "a leap second" { survives_the_leap_second; }
@test "a step, a suspend, a pause, a change of rate, lost servers and a kill" { survives_everything; }

@test "under its unit the daemon reaches only loopback and the bus, and can set no clock by them" {
    mkdir -p /run/systemd/system/fastclockd.service.d
    cat >/run/systemd/system/fastclockd.service.d/try.conf <<END
[Service]
ExecStartPre=$UPSET powerless
ExecStartPre=chronyc -h 127.0.0.1 tracking
ExecStartPre=sh -c '! chronyc makestep && ! chronyc -h 127.0.0.1 makestep'
ExecStartPre=sh -c '! busctl call org.freedesktop.timedate1 /org/freedesktop/timedate1 org.freedesktop.timedate1 SetTime xbb 1 1 0'
ExecStartPre=bash -c '! echo >/dev/udp/${SERVERS[0]}/123'
END
    systemctl daemon-reload
    systemctl restart fastclockd
    rm -r /run/systemd/system/fastclockd.service.d
    systemctl daemon-reload
    run -1 "$UPSET" powerless
    echo >"/dev/udp/${SERVERS[0]}/123"
}

@test "with cmdport 0 the kernel's bound serves, and timesyncd is not started by being asked" {
    echo 'cmdport 0' >>/etc/chrony/chrony.conf
    systemctl restart chrony
    # Forgets all that chrony has said.
    systemctl stop fastclockd
    rm /run/fastclock/clock
    systemctl start fastclockd
    known_within "$PATIENCE"
    is_steady 'by the kernel' 200
    status_is '.utc.source == "kernel"'
    run ! systemctl is-active systemd-timesyncd
}

@test "no interval missed the truth" { none_missed_the_truth; }
