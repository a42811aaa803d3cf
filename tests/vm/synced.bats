#!/usr/bin/env bats
# True time under Debian's real time daemons, against a reference on loopback whose time we know.
# Throughout each test, a watcher checks that every interval that is not unknown holds that time.
# shellcheck source=tests/vm/guest.bash
. /vmtest/guest.bash

TRUTH=/vmtest/truth
NOON=$(date -ud '2026-12-31 12:00:00' +%s)

setup_file() {
    install_and_start
    cat >/etc/chrony.conf <<'END'
server 192.0.2.1 iburst minpoll 0 maxpoll 0
port 0
maxclockerror 500
END
    cat >/etc/ntp.conf <<'END'
server 192.0.2.1 iburst minpoll 0 maxpoll 0
interface ignore wildcard
# With a known rate it uses the kernel's discipline at once, and not after five minutes.
tinker freq 40
END
    printf '[Time]\nNTP=192.0.2.1\nPollIntervalMinSec=16\nPollIntervalMaxSec=17\n' >/etc/systemd/timesyncd.conf
    ip route add local 192.0.2.1 dev lo src 127.0.0.1
    systemd-sysusers
    systemctl start dbus
    mkdir -p /run/chrony
}

teardown() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || { cat watched; "$CTL" status; journalctl --no-pager -n 20; }
    systemctl stop reference time-daemon systemd-timesyncd 2>/dev/null || true
    [[ ! ${WATCHER:-} ]] || kill "$WATCHER" 2>/dev/null || true
    close_readers
}

start_time_daemon() {
    case $TIME_DAEMON in
    chrony) systemd-run --quiet --collect --unit time-daemon chronyd -d -u root -f /etc/chrony.conf ;;
    ntpsec) systemd-run --quiet --collect --unit time-daemon ntpd -n -g -c /etc/ntp.conf ;;
    timesyncd) rm -f /var/lib/systemd/timesync/clock && systemctl start systemd-timesyncd ;;
    esac
}

kill_time_daemon() {
    [[ $TIME_DAEMON == timesyncd ]] || systemctl kill --signal KILL time-daemon
    systemctl stop time-daemon systemd-timesyncd 2>/dev/null || true
}

# begin TIME-DAEMON REALTIME-S OFF-MS [leap]
begin() {
    TIME_DAEMON=$1
    "$UPSET" rest
    "$TRUTH" start "${@:2}"
    systemd-run --quiet --collect --unit reference "$TRUTH" serve
    eventually status_is '.utc.state == "unknown"'
    "$TRUTH" watch >watched 3>&- &
    WATCHER=$!
    start_time_daemon
}

end() {
    kill "$WATCHER"
    wait "$WATCHER"
    note "$TIME_DAEMON, $1: $(cat watched)"
    json_is '.known > 0' watched
}

known_within() {
    # ntpsec leaves the kernel alone for up to five minutes while it takes out a large offset.
    "$CTL" wait-sync --width "$1" --timeout 6min
}

survives_everything() {
    known_within 1s
    systemctl kill --signal KILL fastclockd
    sleep 1 # the dead one's bound lasts this long, and its successor must be there to see the step
    known_within 1s
    "$UPSET" step 30000000
    known_within 1s
    rtcwake --mode mem --seconds 3
    known_within 2s
    systemctl stop reference
    sleep 3
    kill_time_daemon
    sleep 2
    status_is '.utc.state != "unknown"'
    end 'through a kill, a step, a suspend and the loss of its reference'
}

steady() {
    "$TRUTH" watch 8 >steady
    note "$TIME_DAEMON, steady: $(cat steady)"
}

leaps_followed() {
    journal_has step 'realtime -1.000000000 s' | wc -l
}

# leaps TIME-DAEMON SECONDS-BEFORE [OFF-MS]
leaps() {
    local leaps_before
    leaps_before=$(leaps_followed)
    begin "$1" $((NOON + 43200 - $2)) "${3:-20}" leap
    known_within 1s
    while (($(date +%s) < NOON + 43200 + 1)); do sleep 0.5; done
    known_within 3s
    (($(leaps_followed) == leaps_before + 1))
    sleep 1
    end 'through a leap second'
}

@test "the daemon can read the time daemon's bound, and cannot set a clock" {
    mkdir -p /run/systemd/system/fastclockd.service.d
    printf '[Service]\nExecStartPre=%s powerless\n' "$UPSET" >/run/systemd/system/fastclockd.service.d/try.conf
    systemctl daemon-reload
    systemctl restart fastclockd
    rm -r /run/systemd/system/fastclockd.service.d
    systemctl daemon-reload
    run -1 "$UPSET" powerless
    eventually status_is '.utc.reason == "unsynchronised"'
}

# What chronyc implies, in ns: twice the sum of the offset, the dispersion and half the delay.
chronys_width() {
    chronyc -c tracking | jq -R 'split(",") | (.[4] | tonumber | fabs) + (.[10] | tonumber) / 2 + (.[11] | tonumber) | . * 2e9'
}

@test "chrony, from 200 ms off: nearly always known, and about as narrow as its own bound" {
    begin chrony "$NOON" 200
    known_within 10ms
    sleep 15
    while [[ ! -s steady ]]; do chronys_width; done >theirs &
    steady
    wait $!
    note "chronyc's mean width: $(jq -s 'add / length | floor' theirs) ns"
    # shellcheck disable=SC2016
    json_is --slurpfile theirs theirs --argjson own "$(status_of .error_bound_ns)" \
        '.known >= 0.999 * .reads and .mean_width_ns <= 1.25 * ($theirs | add / length) + 2 * $own' steady
    survives_everything
}

@test "chrony, killed in its fastest slew, on the kernel's clock too" {
    configure Counter=off
    begin chrony "$NOON" -900
    known_within 3s
    kill_time_daemon
    sleep 22 # the kernel's clock has now overshot by more than chrony's bound
    status_is '.utc.state != "unknown" and .utc.max_error_ns > 1.5e9'
    end 'killed in a slew'
    configure
}

@test "chrony, through a leap second" {
    leaps chrony 15
}

@test "ntpsec, from 200 ms off" {
    begin ntpsec "$NOON" 200
    known_within 100ms
    steady
    survives_everything
}

# A list in NIST's form, with a leap second at the coming midnight. Its times count from 1900.
write_leap_file() {
    local midnight=$((NOON + 43200 + 2208988800))

    printf '%s\t%s\n' '#$' $((midnight - 86400 * 90)) '#@' $((midnight + 86400 * 180)) \
        3692217600 37 "$midnight" 38 >"$1"
    hash=$(tr -cd 0-9 <"$1" | sha1sum | cut -c -40 | sed 's/......../ &/g')
    echo "#h$hash" >>"$1"
}

@test "ntpsec, through a leap second" {
    # Going by a server's warning alone, ntpsec 1.2.2 puts the leap second on the wrong day.
    write_leap_file /etc/leap-seconds.list
    echo 'leapfile /etc/leap-seconds.list' >>/etc/ntp.conf
    # It tells the kernel of a leap only with an update, and not its first. Those come up to 16 s apart.
    leaps ntpsec 100 200
}

@test "timesyncd, from 200 ms off: unknown until its source's error is stated" {
    begin timesyncd "$NOON" 200
    eventually status_is '.utc.reason == "no_bound"'
    configure SourceError=20ms
    known_within 1s
    steady
    survives_everything
}

@test "timesyncd, through a leap second" {
    leaps timesyncd 12
}
