#!/usr/bin/env bats
# The real daemon, asking stand-ins for a time daemon. The guests have the real ones.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

start_chrony() {
    python3 "$BATS_TEST_DIRNAME/chrony.py" "$1" port 3>&- &
    CHRONY=$!
    eventually test -s port
    FASTCLOCK_CHRONY_PORT=$(cat port)
}

@test "chrony is found, every command names it, and its last word outlives it and a restart" {
    start_chrony answers
    start_daemon
    eventually status_is '.utc.state == "synchronized"'
    status_is '.utc.source == "chrony" and .utc.width_ns > 3e6 and .utc.width_ns < 1e8'
    "$CTL" status | grep -E '^UTC: +synchronized.*; source: chrony$'
    "$CTL" check | grep -E '^ok +utc .*source: chrony'
    "$CTL" metrics | grep -x 'fastclock_utc_source_info{source="chrony"} 1'
    "$CTL" metrics --json | json_is '.utc_source == "chrony"'
    logged "true time's source: chrony"

    kill "$CHRONY"
    eventually status_is '.utc.source == "kernel"'
    kill_daemon
    start_daemon --time-source chrony
    eventually status_is '.utc.source == "chrony"'
    status_is '.utc.state == "synchronized"'
}

@test "TimeSource= keeps the others out, and a reload changes it" {
    start_chrony answers
    printf '[Clock]\nTimeSource=timesyncd\n' >a.conf
    launch "$FASTCLOCKD" --config a.conf
    eventually status_is '.utc.reason == "no_answer" and .utc.source == "timesyncd"'
    : >a.conf
    kill -HUP "$DAEMON"
    eventually status_is '.utc.source == "chrony"'
}

stays_fast_and_unknown() {
    local before
    before=$(missed_epochs)
    sleep 2
    (($(missed_epochs) - before < 20))
    status_is '.utc.reason == "no_answer"'
}

@test "late and malformed answers, and a silent bus, give nothing and delay no slot" {
    python3 "$BATS_TEST_DIRNAME/chrony.py" bus "$DIRECTORY/bus" 3>&- &
    eventually test -S "$DIRECTORY/bus"
    DBUS_SYSTEM_BUS_ADDRESS=unix:path=$DIRECTORY/bus
    for manner in late nonsense; do
        rm -f port
        start_chrony "$manner"
        start_synchronized_daemon
        eventually status_is '.utc.reason == "no_answer"'
        stays_fast_and_unknown
        stop_daemon
    done
}
