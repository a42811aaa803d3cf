#!/usr/bin/env bats
# shellcheck source=tests/vm/synced.bash
. /vmtest/synced.bash

UNIT=chrony
# Only the selected source can begin an interval, and chrony discards some of its samples.
PATIENCE=3200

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

@test "the interval is at most 3 times chronyc's once polls have grown to 1,024 s" {
    until [[ $(longest_poll_s) == 1024 ]]; do
        (($("$TRUTH" left) > 2400))
        sleep 200
    done
    is_narrow 'long polls' 2000 3
}

@test "over an hour has brought no false alarm of a pause, though the kernel sets the RTC" {
    grep -x rtcsync /etc/chrony/chrony.conf
    (($(cut -d . -f 1 /proc/uptime) > 3600))
    journal_has utc 'watching the RTC'
    status_is '.events.pauses == 0'
}

@test "a leap second" { survives_the_leap_second; }
@test "a step, a suspend, a pause, a change of rate, lost servers and a kill" { survives_everything; }

# journal_fields EVENT CONDITION: some entry of that kind meets it.
journal_fields() {
    journalctl --output json "FASTCLOCK_EVENT=$1" | json_is --slurp "any($2)"
}

@test "the journal has each of those with its figures, and the metrics count them" {
    journal_fields leap_second ".FASTCLOCK_MIDNIGHT_NS == \"${MIDNIGHT}000000000\""
    journal_fields utc '.FASTCLOCK_UTC_STATE == "unknown" and .FASTCLOCK_UTC_REASON == "leap_second"'
    journal_fields pause '.FASTCLOCK_PAUSE == "pause" and (.FASTCLOCK_DURATION_NS | tonumber - 5e9 | fabs) < 2e9'
    # No time passes in this guest's suspend, so only the counter shows it.
    journal_fields pause '.FASTCLOCK_PAUSE == "counter_jump" or .FASTCLOCK_PAUSE == "suspend"'
    journal_fields utc '.FASTCLOCK_UTC_OLD_STATE == "unknown" and .FASTCLOCK_UTC_SOURCE == "chrony"
        and (.FASTCLOCK_UTC_WIDTH_NS | tonumber) > 1e6'
    status_is '.events.leap_seconds == 1 and .events.pauses >= 2'
    note "$(journalctl --quiet --output cat -u fastclockd | grep -E 'true time|measurement' | sed '2,$s/^/# /')"
}

# restart_chrony LINE...: with those lines added to its configuration, for this start only.
restart_chrony() {
    cp /etc/chrony/chrony.conf shipped.conf
    printf '%s\n' "$@" >>/etc/chrony/chrony.conf
    systemctl restart chrony
    mv shipped.conf /etc/chrony/chrony.conf
}

# The marks that chronyc gives its sources, in order.
states_are() {
    [[ $(chronyc -c sources | cut -d , -f 2 | tr -d '\n') =~ ^$1$ ]]
}

# These three hold the simulation's stand-in to the real chrony.
@test "servers that minsources refuses give no interval" {
    "$TRUTH" liars 4
    restart_chrony 'minsources 5'
    forget_everything
    "$TRUTH" watch 200 | json_is '.known == 0'
    states_are '-{4}'
    status_is '.utc.reason == "not_followed"'
    systemctl stop chrony
    "$TRUTH" liars 0
}

@test "a falseticker is left out" {
    "$TRUTH" liars 1
    restart_chrony
    known_within 200
    is_steady 'with a falseticker' 200
    states_are 'x[-+*]{3}'
    "$TRUTH" liars 0
}

@test "an update that maxchange refuses leaves it running free, though the source stays selected" {
    restart_chrony 'maxchange 0.1 1 -1'
    sleep 200
    is_steady 'before the servers move' 100
    contradictions=$(status_of .events.contradictions)
    "$TRUTH" liars 4
    stays_known 'as chrony refuses them' 1500
    journalctl -u chrony | grep -F 'exceeds the allowed maximum'
    states_are '.*\*.*'
    status_is ".utc.state == \"free_running\" and .events.contradictions == $contradictions"
    systemctl stop chrony
    "$TRUTH" liars 0
}

@test "under its unit the daemon reaches only loopback and the bus, and can set no clock by them" {
    restart_chrony
    restart_with_lines <<END
ExecStartPre=$UPSET powerless
ExecStartPre=chronyc -h 127.0.0.1 tracking
ExecStartPre=sh -c '! chronyc makestep && ! chronyc -h 127.0.0.1 makestep'
ExecStartPre=sh -c '! busctl call org.freedesktop.timedate1 /org/freedesktop/timedate1 org.freedesktop.timedate1 SetTime xbb 1 1 0'
ExecStartPre=bash -c '! echo >/dev/udp/${SERVERS[0]}/123'
END
    run -1 "$UPSET" powerless
    echo >"/dev/udp/${SERVERS[0]}/123"
}

@test "with cmdport 0 the kernel's bound serves, and timesyncd is not started by being asked" {
    echo 'cmdport 0' >>/etc/chrony/chrony.conf
    systemctl restart chrony
    forget_everything
    known_within "$PATIENCE"
    is_steady 'by the kernel' 200
    status_is '.utc.source == "kernel"'
    run ! systemctl is-active systemd-timesyncd
}

@test "no interval missed the truth" { none_missed_the_truth; }
