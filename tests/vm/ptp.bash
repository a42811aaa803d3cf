# shellcheck shell=bash disable=SC2034
# True time under Debian 13's linuxptp, on the two cards of ptp_cards.c. A ptp4l on the far one is the
# grandmaster. The near one has the package's own unit and configuration.
# shellcheck source=tests/vm/synced.bash
. /vmtest/synced.bash

CLIENT=ptp4l@near
GOOD='clockClass 6 clockAccuracy 0x21 offsetScaledLogVariance 0xffff currentUtcOffset 37 leap61 0 leap59 0
    currentUtcOffsetValid 1 ptpTimescale 1 timeTraceable 1 frequencyTraceable 1 timeSource 0x20'

# plug_in [PARAMETER]...
plug_in() {
    # shellcheck disable=SC2046
    insmod /ptp_cards.ko $("$TRUTH" origin) "$@"
    udevadm settle
    ip link set far netns servers
    ip address add 192.0.2.100/24 dev near
    ip -n servers address add "${SERVERS[0]}/24" dev far
    ip link set near up
    ip -n servers link set far up
}

unplug() {
    systemctl stop 'phc2sys*'
    rmmod ptp_cards
    systemctl stop 'grandmaster*' "$CLIENT"
}

set_cards() {
    echo "$2" >"/sys/module/ptp_cards/parameters/$1"
}

# claim [SED-SCRIPT]: what the grandmaster announces, as a change to what a good one does.
claim() {
    local claims=$GOOD

    (($("$TRUTH" left) > 0)) || claims=${GOOD/37/38}
    ip netns exec servers pmc -u -b 0 -d "${DOMAIN:-0}" -s "/run/${NAME:-grandmaster}" \
        "SET GRANDMASTER_SETTINGS_NP $(sed "${1:-}" <<<"$claims" | xargs)" | grep -q 'RESPONSE MANAGEMENT GRANDMASTER'
}

# start_grandmaster [OPTION]...: it claims nothing until it is told to.
start_grandmaster() {
    local name=${NAME:-grandmaster}

    systemctl stop "$name" 2>/dev/null || true
    systemd-run --quiet --collect --unit "$name" --property NetworkNamespacePath=/run/netns/servers \
        ptp4l -i far --serverOnly 1 --priority1 100 --domainNumber "${DOMAIN:-0}" \
        --uds_address "/run/$name" --uds_ro_address "/run/$name.ro" "$@"
    eventually test -S "/run/$name"
}

# start_client [SED-SCRIPT]: with that change to the shipped configuration.
start_client() {
    sed "${1:-}" /etc/linuxptp/ptp4l.shipped >/etc/linuxptp/ptp4l.conf
    systemctl restart "$CLIENT"
}

start_both() {
    start_grandmaster
    claim
    start_client
}

# Debian's phc2sys@.service requires a unit that does not exist.
start_phc2sys() {
    systemctl stop phc2sys 2>/dev/null || true
    systemd-run --quiet --collect --unit phc2sys phc2sys -s near "$@"
}

# The drift is the default on a real host.
SETTINGS=(MaxDrift=15ppm)

# start_ptp_world MINUTES-BEFORE-THE-LEAP-SECOND
start_ptp_world() {
    "$UPSET" guard
    cd "$BATS_FILE_TMPDIR" || return
    rmdir /var/run && ln -s /run /var/run # as base-files' own script would
    systemd-sysusers
    systemctl start dbus systemd-udevd
    ip netns add servers
    cp /etc/linuxptp/ptp4l.{conf,shipped}
    "$TRUTH" start $((MIDNIGHT - $1 * 60)) 0
    plug_in
    mkdir -p /etc/fastclock
    printf '%s\n' '[Clock]' "${SETTINGS[@]}" >/etc/fastclock/fastclockd.conf
    install_fastclock
    systemctl enable --now fastclockd
    start_watcher
}

# comes_to CONDITION [SECONDS]
comes_to() {
    local deadline=$((SECONDS + ${2:-60}))

    until status_is "$1" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || return
        sleep 1
    done
}

# It also waits for Announces to confirm the first samples, which a fault would otherwise take back.
narrows() {
    local narrow='.utc.source == "ptp4l" and .utc.state == "synchronized" and .utc.width_ns < 2e4'

    comes_to "$narrow" 120
    sleep 20
    comes_to "$narrow"
}

# is_within NAME SECONDS MEAN-WIDTH-NS
is_within() {
    is_steady "$1" "$2"
    json_is ".mean_width_ns <= $3" seen
}

# From ptp4l's own word that it has locked, to ours.
is_known_soon_after_the_lock() {
    comes_to '.utc.state == "synchronized"'
    journalctl --output json | jq -s 'def first_at($text): map(select(.MESSAGE | tostring | contains($text)))[0]
        .__MONOTONIC_TIMESTAMP | tonumber / 1e6; first_at("time is synchronized") - first_at("to SLAVE")' >took
    note "known $(cat took) s after the lock"
    json_is '. > 0 and . <= 21' took
}
