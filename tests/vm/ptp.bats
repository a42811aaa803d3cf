#!/usr/bin/env bats
# shellcheck source=tests/vm/ptp.bash
. /vmtest/ptp.bash

setup_file() {
    start_ptp_world 9
}

@test "at a cold boot, with nothing set, it is known within 21 s of the lock, though phc2sys has gone astray" {
    start_both
    start_phc2sys -w
    is_known_soon_after_the_lock
    sleep 30
    is_within 'a Sync a second' 200 40000
    note "meanwhile: $("$CTL" status | grep UTC:)"
    "$CTL" status | grep -x 'PTP:  *grandmaster 020000.fffe.000002, class 6, accuracy 100 ns'
    journal_has reference 'grandmaster 020000.fffe.000002, class 6'
}

@test "true time shows how far the system clock is from UTC, with phc2sys right, 37 s off, or dead" {
    start_phc2sys -w
    comes_to '.utc.max_error_ns < 5e4'
    "$CTL" status | grep -E 'within [0-9.]+ us of UTC'
    start_phc2sys -O 0
    comes_to '(.utc.max_error_ns - 37e9 | fabs) < 1e6'
    # The kernel writes that step to the RTC within a second, and the two together can look like a pause.
    narrows
    status_is '(.utc.max_error_ns - 37e9 | fabs) < 1e6'
    is_within 'with the system clock on TAI' 30 40000
    start_phc2sys -w
    comes_to '.utc.max_error_ns < 5e4'
    systemctl stop phc2sys
    "$UPSET" step 300000 >/dev/null
    comes_to '.utc.max_error_ns > 2e5 and .utc.width_ns < 4e4'
    start_phc2sys -w
}

@test "under its unit the daemon can set no clock, nor send ptp4l a command" {
    restart_with_lines <<END
ExecStartPre=$UPSET powerless
ExecStartPre=sh -c ': </dev/ptp0 && ! (: <>/dev/ptp0)'
ExecStartPre=$UPSET phc /dev/ptp0
ExecStartPre=sh -c '! pmc -u -b 0 -i /tmp/pmc "SET PRIORITY1 1" | grep RESPONSE'
END
    run -1 "$UPSET" phc /dev/ptp0
    pmc -u -b 0 'GET PRIORITY1' | grep 'priority1 128'
    systemd-analyze security --threshold 20 fastclockd >exposure
    note "$(tail -n 1 exposure)"
    narrows
}

@test "the udev rule adds read access, and takes none" {
    udevadm trigger --settle --subsystem-match ptp
    [[ $(getfacl --omit-header /dev/ptp0 | xargs) == 'user::rw- group::--- group:fastclock:r-- mask::rw- other::---' ]]
    [[ $(stat -c %U:%G /dev/ptp0) == root:root ]]
}

@test "a leap second" {
    claim 's/leap61 0/leap61 1/'
    PATIENCE=30 survives_the_leap_second
    narrows
    status_is '.events.leap_seconds == 1 and .events.contradictions == 0'
}

@test "a restart of ptp4l or of fastclockd, and a better grandmaster" {
    systemctl restart "$CLIENT"
    stays_known 'through a restart of ptp4l' 20
    narrows
    systemctl kill --signal KILL fastclockd
    sleep 3
    stays_known 'after fastclockd was killed' 10
    NAME=grandmaster2 start_grandmaster --priority1 1 --clockIdentity 020000.fffe.000009
    NAME=grandmaster2 claim s/0x21/0x20/
    stays_known 'through a change of grandmaster' 30
    status_is '.utc.reference | .name == "020000.fffe.000009" and .accuracy_ns == 25'
    systemctl stop grandmaster2
    stays_known 'and back' 30
    narrows
}

@test "an asymmetric path, and a step of the hardware clock" {
    set_cards asymmetry_ns 1900
    is_within 'with nearly all of the delay one way' 40 40000
    set_cards asymmetry_ns 0
    for step in 0.00002 -0.003; do
        phc_ctl -q near -- adj "$step" >/dev/null
        stays_known "through a step of $step s" 40
    done
    narrows
}

# audit_shows SINCE STATUS CONDITION: up to now, by a limit of 100 us.
audit_shows() {
    local until code=0
    until=$(date +%s)
    sleep 30
    "$CTL" audit --since "@$1" --until "@$until" --limit 100us --json >audited || code=$?
    note "$(jq -c '{worst_error_ns, seconds}' audited)"
    [[ $code == "$2" ]] && json_is "$3" audited
}

is_back_within_the_limit() {
    comes_to '.utc.max_error_ns < 3e4' 300
    sleep 60
}

@test "the audit passes a good stretch, and shows a dead phc2sys, a step and back, and a cut link" {
    start_phc2sys -w
    is_back_within_the_limit
    systemctl start fastclock-record
    first=$(date +%s)
    sleep 60
    audit_shows "$first" 0 '.worst_error_ns < 4e4 and .sources[0].name == "ptp4l 020000.fffe.000002"'

    since=$(date +%s)
    systemctl stop phc2sys
    "$UPSET" trim 0 >/dev/null
    sleep 30
    audit_shows "$since" 1 '.seconds.over > 10'
    start_phc2sys -w
    is_back_within_the_limit

    since=$(date +%s)
    "$UPSET" step 100000000 >/dev/null
    sleep 0.1
    "$UPSET" step -100000000 >/dev/null
    sleep 2
    audit_shows "$since" 1 '.worst_error_ns > 99e6 and .seconds.over > 0'
    start_phc2sys -w
    is_back_within_the_limit

    since=$(date +%s)
    set_cards is_cut 1
    sleep 60
    set_cards is_cut 0
    audit_shows "$since" 1 '.seconds.over > 30 and .worst_error_ns > 5e5'
    is_back_within_the_limit
    systemctl stop fastclock-record
    note "$(sed 's/^/log: /; 2,$s/^/# /' /var/log/fastclock/*.csv)"
}

# With this, the kernel's bound from phc2sys would be taken if it were offered.
@test "true time runs free when the grandmaster is lost, or ptp4l is killed, and the card drifts" {
    configure "${SETTINGS[@]}" SourceError=1us
    start_phc2sys -w
    narrows
    set_cards is_cut 1
    set_cards wander_ppb 2000
    stays_known 'with no grandmaster' 200
    status_is '.utc.state == "free_running" and .utc.reference.reason == "no_grandmaster"'
    set_cards is_cut 0
    narrows
    systemctl kill --signal KILL "$CLIENT"
    set_cards wander_ppb 4000
    stays_known 'with no ptp4l' 200
    status_is '.utc.state == "free_running" and .utc.source == "ptp4l"'
    start_client
    narrows
}

@test "true time runs free when the grandmaster sends a wrong UTC offset that it flags as invalid" {
    claim 's/Offset 38/Offset 36/; s/Valid 1/Valid 0/'
    stays_known 'with an invalid offset' 40
    "$CTL" status | grep '^PTP: .* does not claim currentUtcOffsetValid'
    claim
    narrows
}

@test "true time runs free when the grandmaster falls to class 248, and drifts" {
    "$TRUTH" excuse 1
    claim 's/clockClass 6/clockClass 248/'
    phc_ctl -q /dev/ptp1 freq 10000 >/dev/null
    sleep 3.1
    "$TRUTH" excuse 0
    stays_known 'after the fall' 45
    status_is '.utc.state == "free_running" and .utc.reference.reason == "clock_class"'
}

@test "a card that goes away and comes back is read again" {
    configure "${SETTINGS[@]}"
    unplug # which also ends the grandmaster's drift
    plug_in
    start_both
    narrows
    unplug
    stays_known 'with no card' 10
    plug_in
    start_both
    narrows
    [[ $(cat /sys/class/ptp/ptp0/clock_name) == near ]]
    # Now the node alone goes, and ptp4l carries on.
    rm /dev/ptp0
    comes_to '.utc.reference.reason == "device_unreadable"'
    mknod -m 600 /dev/ptp0 c "$(cut -d : -f 1 /sys/class/ptp/ptp0/dev)" 0
    udevadm trigger --settle --subsystem-match ptp
    narrows
}

@test "a grandmaster that is not traceable gives no interval, and status names the claim" {
    claim 's/timeTraceable 1/timeTraceable 0/'
    sleep 3
    forget_everything
    comes_to '.utc.reason == "not_traceable"'
    "$CTL" status | grep '^UTC: .* does not claim timeTraceable'
}

@test "another domain, peer delay, and eight Syncs a second with MaxDrift=1ppm" {
    configure MaxDrift=1ppm
    DOMAIN=24 start_grandmaster --logSyncInterval -3 --delay_mechanism P2P
    DOMAIN=24 claim
    start_client 's/^domainNumber.*/domainNumber 24/; s/^delay_mechanism.*/delay_mechanism P2P/'
    forget_everything
    comes_to '.utc.reason == "no_bound"'
    "$CTL" status | grep -A 1 'peer delay' | grep 'SourceError='
    configure MaxDrift=1ppm SourceError=100ns
    narrows
    sleep 60
    is_within 'eight Syncs a second' 60 10000
    configure "${SETTINGS[@]}"
}

# An offset that never changes is taken for a stale one, so the card drifts, as real ones do.
@test "with free_running, the port stays uncalibrated and its Syncs are taken" {
    set_cards wander_ppb 10
    start_grandmaster
    claim
    start_client 's/^free_running.*/free_running 1/'
    forget_everything
    comes_to '.utc.source == "ptp4l" and .utc.state == "synchronized"' 120
    pmc -u -b 0 'GET PORT_DATA_SET' | grep UNCALIBRATED
    stays_known 'with free_running' 30
    set_cards wander_ppb 0
}

# One with spp in its global section is as silent, but linuxptp 4.2 has no such option.
@test "a ptp4l that is asked in the wrong domain is said to be there, but silent" {
    start_client
    configure "${SETTINGS[@]}" PtpDomain=7
    forget_everything
    comes_to '.utc.reason == "no_answer"'
    "$CTL" status | grep -A 1 'there, but silent' | grep 'PtpDomain=.*spp'
    configure "${SETTINGS[@]}"
}

@test "software timestamps" {
    systemctl stop "$CLIENT" phc2sys || true
    hwstamp_ctl -i near -r 0 -t 0 >/dev/null
    start_grandmaster
    claim
    forget_everything
    start_client 's/^time_stamping.*/time_stamping software/'
    comes_to '.utc.source == "ptp4l" and .utc.state == "synchronized"' 120
    sleep 60
    is_within 'software timestamps' 60 500000
}

@test "under timemaster it is found on a virtual clock, beside chrony" {
    systemctl stop "$CLIENT"
    systemd-sysusers --inline 'u _chrony -'
    printf '%s\n' '[ptp_domain 0]' 'interfaces near' '[timemaster]' 'ntp_program chronyd' >/etc/linuxptp/timemaster.conf
    systemctl start timemaster
    forget_everything
    narrows
    [[ $(cat /sys/class/ptp/ptp0/n_vclocks) == 1 ]]
    chronyc -c sources | grep PTP0
    sleep 30
    is_within 'under timemaster' 60 40000
    systemctl stop timemaster
}

@test "a ptp4l with no read-only socket leaves the kernel's bound, and check says what it lacks" {
    start_client 's|^uds_ro_address.*|uds_ro_address /run/elsewhere|'
    forget_everything
    comes_to '.utc.source == "kernel"'
    eventually test -S /run/ptp4l
    { "$CTL" check || true; } | grep -A 1 'ptp4l has no read-only socket' | grep 'linuxptp 4.0'
    configure "${SETTINGS[@]}" PtpSocket=/run/elsewhere
    narrows
}

@test "ENA's clock is found with the error that it states, and read once a second" {
    unplug
    plug_in cloud=ena-ptp-05
    # After the leap second, UTC is a second behind the module's clocks.
    phc_ctl -q /dev/ptp2 -- adj -1 >/dev/null
    configure "${SETTINGS[@]}"
    forget_everything
    sleep 60
    set_cards cloud_reads 0
    is_within "on ENA's clock" 30 80000
    (($(cat /sys/module/ptp_cards/parameters/cloud_reads) <= 32))
    status_is '.utc.source == "phc" and .utc.width_ns > 5e4'
    set_cards cloud_fails 1
    comes_to '.utc.state == "free_running"'
    set_cards cloud_fails 0
    comes_to '.utc.state == "synchronized"'
}

@test "Hyper-V's needs PhcDevice= and SourceError=, and a card's is refused by name" {
    unplug
    plug_in cloud=hyperv
    phc_ctl -q /dev/ptp2 -- adj -1 >/dev/null
    configure PhcDevice=/dev/ptp_hyperv
    forget_everything
    comes_to '.utc.reason == "no_bound" and .utc.source == "phc"'
    configure PhcDevice=/dev/ptp_hyperv SourceError=100us
    sleep 600 # for the oldest message that a reading could rest on
    comes_to '.utc.state == "synchronized" and .utc.width_ns > 18e6'
    configure PhcDevice=/dev/ptp0 SourceError=100us
    comes_to '.utc.reference.reason == "device_refused"'
    journal_has reference "the hardware clock 'near' gives no time"
}

@test "no interval missed the truth" { none_missed_the_truth; }
