#!/usr/bin/env bats
# The real daemon, asking stand-ins for a time daemon. The guests have the real ones.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

# The host that runs these may be a guest with no witness of pauses.
start_daemon() {
    launch "$FASTCLOCKD" --config /dev/null --guest-pauses never "$@"
}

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
    launch "$FASTCLOCKD" --config a.conf --guest-pauses never
    eventually status_is '.utc.reason == "no_answer" and .utc.source == "timesyncd"'
    : >a.conf
    kill -HUP "$DAEMON"
    eventually status_is '.utc.source == "chrony"'
}

@test "a server that chrony refuses gives no interval, and status and the log say why" {
    start_chrony minsources
    start_daemon
    eventually status_is '.utc.reason == "not_followed"'
    "$CTL" status | grep 'to know it, .*minsources'
    eventually logged 'true time is unknown: the time daemon hears a server, but refuses'
}

@test "under a reference clock, status and the log say what to set, and that is enough" {
    start_chrony refclock
    : >a.conf
    launch "$FASTCLOCKD" --config a.conf --guest-pauses never
    eventually status_is '.utc.reason == "no_bound"'
    "$CTL" status | grep 'to know it, .*set SourceError= to the most that the clock can be from UTC'
    eventually logged 'reference clock, which states no error; to know it, in /etc/fastclock/fastclockd.conf, set SourceError='
    printf '[Clock]\nSourceError=10ms\n' >a.conf
    kill -HUP "$DAEMON"
    eventually status_is '.utc.width_ns > 24e6'
}

@test "a contradiction is logged with its size, and so is its end; the metrics count both" {
    start_chrony answers
    start_daemon
    eventually status_is '.utc.state == "synchronized"'
    kill -USR1 "$CHRONY"
    eventually status_is '.events.contradictions == 1 and .utc.max_error_ns > 4e9'
    "$CTL" metrics >page
    stop_daemon
    grep -E "a measurement from chrony is (5|4\.[0-9]+) s outside true time's interval" "$LOG"
    grep -E 'true time is unknown, after [0-9.]+ m?s as synchronized: two measurements' "$LOG"
    [[ $(grep -cE 'true time is synchronized, after [0-9.]+ m?s as unknown; the interval is [0-9.]+ ms wide' "$LOG") == 2 ]]
    grep -x 'fastclock_contradictions_total 1' page
    grep -x 'fastclock_utc_state_changes_total 3' page
    grep -x 'fastclock_utc_source_changes_total 1' page
}

start_ptp4l() {
    rm -f "$DIRECTORY/ptp4lro"
    python3 "$BATS_TEST_DIRNAME/ptp4l.py" "$1" "$DIRECTORY/ptp4lro" 3>&- &
    eventually test -S "$DIRECTORY/ptp4lro"
}

@test "ptp4l's domain is found, and the commands name its grandmaster and show the host's error" {
    start_ptp4l answers
    start_daemon --ptp-socket "$DIRECTORY/ptp4lro" --source-error 1us
    sleep 16
    eventually status_is '.utc.source == "ptp4l" and .utc.state == "synchronized" and .utc.max_error_ns > 3e5'
    status_is '.utc.reference == {source: "ptp4l", name: "012345.6789.abcdef", clock_class: 6,
        accuracy_ns: 100, steps_removed: 3, reason: ""}'
    named='grandmaster 012345.6789.abcdef, class 6, accuracy 100 ns, 3 steps away; SourceError='
    "$CTL" status | grep "^PTP:  *$named"
    "$CTL" watch --count 2 --interval 1ms >samples 2>said
    [[ $(grep -c "$named" said) == 1 && $(grep -c utc=synchronized samples) == 2 ]]
    "$CTL" metrics | grep -x 'fastclock_utc_source_info{source="ptp4l"} 1'
    eventually logged "$named"
}

@test "beside chrony, status still names the claim that a grandmaster lacks" {
    start_chrony answers
    start_ptp4l untraceable
    start_daemon --ptp-socket "$DIRECTORY/ptp4lro" --ptp-domain 24
    eventually status_is '.utc.source == "chrony" and .utc.reference.reason == "not_traceable"'
    "$CTL" status | grep '^PTP: .* does not claim timeTraceable; to use it, .*TimeSource=kernel'
}

@test "a link to ptp4l's socket that was left behind is no ptp4l" {
    ln -s gone "$DIRECTORY/ptp4lro"
    start_daemon --ptp-socket "$DIRECTORY/ptp4lro"
    eventually status_is '.utc.source == "kernel"'
}

@test "a PhcDevice= that is no hardware clock is said to be unreadable" {
    start_daemon --phc-device /dev/null
    eventually status_is '.utc.source == "phc" and .utc.reason == "device_unreadable"'
}

has_sockets() {
    (($(find "/proc/$DAEMON/fd" -lname 'socket*' | wc -l) == $1))
}

@test "with TimeSource=off it asks nobody and reads no device, at the start or after a reload" {
    start_chrony answers
    printf '[Clock]\nTimeSource=off\n' >a.conf
    watching=(strace --follow-forks --seccomp-bpf --output calls "--trace=socket,adjtimex,clock_adjtime,openat")
    ASAN_OPTIONS=detect_leaks=0 launch "${watching[@]}" "$FASTCLOCKD" --config a.conf --guest-pauses never
    tracer=$DAEMON DAEMON=$(pgrep --parent "$DAEMON")
    eventually status_is '.fast and .utc.source == "off" and .utc.reason == "off"'
    sleep 1.5
    lacks -E 'socket\(|adjtime|vmclock|rtc0/since' <calls
    sockets=$(find "/proc/$DAEMON/fd" -lname 'socket*' | wc -l)

    : >a.conf
    kill -HUP "$DAEMON"
    eventually status_is '.utc.state == "synchronized"'
    grep -E 'socket\(AF_INET' calls
    grep -q vmclock calls
    printf '[Clock]\nTimeSource=no\n' >a.conf
    kill -HUP "$DAEMON"
    eventually status_is '.utc.state == "unknown" and .utc.reason == "off"'
    eventually has_sockets "$sockets"
    kill "$DAEMON"
    wait "$tracer"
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

@test "ptp4l's late and malformed answers give nothing and delay no slot" {
    for manner in late nonsense; do
        start_ptp4l "$manner"
        start_daemon --ptp-socket "$DIRECTORY/ptp4lro"
        eventually status_is '.utc.reason == "no_answer" and .utc.source == "ptp4l"'
        stays_fast_and_unknown
        stop_daemon
    done
}
