# shellcheck shell=bash disable=SC2034
# True time under Debian's real time daemons, each with its own unit and its shipped configuration but
# for the servers' addresses. From start_world on, a watcher checks that every interval that is not
# unknown holds the time that those servers give.
# shellcheck source=tests/vm/guest.bash
. /vmtest/guest.bash

TRUTH=/vmtest/truth
SERVERS=(192.0.2.{1,2,3,4})
MIDNIGHT=$(date -ud 2027-01-01 +%s)
SEED=${fastclock_seed:-1}

# No readers: they spin, so the guest would never be idle.
setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

teardown() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || { cat missed; "$CTL" status; journalctl --no-pager -n 25; }
    [[ ! -s missed ]] || { cat missed && : >missed && false; }
}

# In a network namespace, so that port 123 is free for a time daemon.
make_network() {
    ip netns add servers
    ip link add near type veth peer name far netns servers
    ip address add 192.0.2.100/24 dev near
    ip link set near up
    ip -n servers link set far up
    for address in "${SERVERS[@]}"; do
        ip -n servers address add "$address/24" dev far
    done
    ip route add default via "${SERVERS[0]}"
}

start_servers() {
    systemctl is-active --quiet servers || systemd-run --quiet --collect --unit servers --property NetworkNamespacePath=/run/netns/servers \
        "$TRUTH" serve "$SEED" "${SERVERS[@]}"
}

# with_our_servers SHIPPED-FILE
with_our_servers() {
    grep -v '^pool ' "$1"
    printf 'server %s iburst\n' "${SERVERS[@]}"
}

# A list in NIST's form, as tzdata would ship before a leap second. Its times count from 1900.
write_leap_file() {
    local midnight=$((MIDNIGHT + 2208988800)) file=/usr/share/zoneinfo/leap-seconds.list hash

    mkdir -p "${file%/*}"
    printf '%s\t%s\n' '#$' $((midnight - 86400 * 90)) '#@' $((midnight + 86400 * 180)) \
        3692217600 37 "$midnight" 38 >"$file"
    hash=$(tr -cd 0-9 <"$file" | sha1sum | cut -c -40 | sed 's/......../ &/g')
    echo "#h$hash" >>"$file"
}

# What the package's own script would do, which the guest does not run.
install_time_daemon() {
    case $UNIT in
    chrony)
        systemd-sysusers --inline 'u _chrony -'
        with_our_servers /usr/share/chrony/chrony.conf >/etc/chrony/chrony.conf
        ;;
    ntpsec)
        systemd-sysusers --inline 'u ntpsec -'
        install -d -o ntpsec /var/lib/ntpsec
        with_our_servers /etc/ntpsec/ntp.conf >ntp.conf
        mv ntp.conf /etc/ntpsec
        ;;
    systemd-timesyncd) echo "NTP=${SERVERS[*]}" >>/etc/systemd/timesyncd.conf ;;
    esac
}

# udev reads new rules by itself if any device changes while dpkg works. That is before the
# package's script has made the group.
install_fastclock() {
    dpkg --unpack /vmtest/current/*.deb
    [[ ! -e /run/udev/control ]] || udevadm control --reload
    dpkg --force-confold --configure --pending
}

# Few wake-ups let QEMU skip more time. The drift is the default on a real host, or with VMClock.
FOR_HOURS=(Epoch=100ms MaxDrift=15ppm)

start_watcher() {
    systemd-run --quiet --unit watcher --property "StandardOutput=file:$PWD/watched" \
        --property "StandardError=append:$PWD/missed" "$TRUTH" watch
}

# start_world MINUTES-BEFORE-THE-LEAP-SECOND [SETTING]...
start_world() {
    "$UPSET" guard
    cd "$BATS_FILE_TMPDIR" || return
    systemd-sysusers
    systemctl start dbus
    make_network
    write_leap_file
    install_time_daemon
    "$TRUTH" start $((MIDNIGHT - $1 * 60)) $((SEED % 2 ? 200 : -90))
    mkdir -p /etc/fastclock
    printf '%s\n' '[Clock]' "${@:2}" >/etc/fastclock/fastclockd.conf
    install_fastclock
    systemctl enable --now fastclockd
    start_servers
    start_watcher
    systemctl start "$UNIT"
}

# Starts fastclockd again, with no memory of what it has been told.
forget_everything() {
    systemctl stop fastclockd
    rm /run/fastclock/clock
    systemctl start fastclockd
}

# known_within TIME [WIDTH]: wait-sync asks fifty times a second, which would keep the guest busy.
known_within() {
    local deadline=$((SECONDS + $1))

    until "$CTL" wait-sync --width "${2:-8s}" --timeout 1ms 2>/dev/null; do
        ((SECONDS < deadline)) || { "$CTL" status && return 1; }
        sleep $(($1 / 30 + 1))
    done
}

# stays_known NAME SECONDS: leaves what was seen in the file `seen`.
stays_known() {
    "$TRUTH" watch "$2" >seen
    note "$1: $(cat seen)"
    json_is '.known >= 0.999 * .reads' seen
}

is_steady() {
    stays_known "$@"
    json_is '.free_running == 0' seen
}

survives_a_step() {
    "$UPSET" step $(((SEED % 2 ? 1 : -1) * (SEED % 3 == 2 ? 30000000 : 2000000000))) >/dev/null
    stays_known 'through a step' 400
}

# Where QEMU skips idle time, no time passes in a suspend, so no alarm can end it. paused.bats has one
# that lasts.
survives_a_suspend() {
    note 'hypervisor: wake'
    sleep 1 # for that line to get out
    echo mem >/sys/power/state
    sleep 1 # for the daemon to see it
    known_within "$PATIENCE"
}

# To the guest, a pause is time that the RTC and the servers have had, and its other clocks have not.
survives_a_pause() {
    "$TRUTH" excuse 1
    "$TRUTH" skip 5
    "$TRUTH" rtc 5
    sleep 3
    "$TRUTH" excuse 0
    known_within "$PATIENCE"
}

survives_a_change_of_rate() {
    "$TRUTH" rate $((SEED % 2 ? 50 : 30))
    stays_known 'after a change of 10 ppm' 600
}

survives_losing_the_servers() {
    systemctl stop servers
    stays_known 'with no servers' 600
    start_servers
}

survives_a_kill() {
    systemctl kill --signal KILL fastclockd
    sleep 2
    stays_known 'after fastclockd was killed' 20
    systemctl kill --signal KILL "$UNIT"
    stays_known 'after the time daemon was killed' 60
    systemctl restart "$UNIT"
}

# In an order that the seed chooses.
survives_everything() {
    for event in $(shuf --random-source=<(yes "$SEED" 2>/dev/null) --echo a_step a_suspend a_pause a_change_of_rate \
        losing_the_servers a_kill); do
        known_within "$PATIENCE"
        "survives_$event"
    done
}

survives_the_leap_second() {
    (($("$TRUTH" left) > 20))
    sleep $(($("$TRUTH" left) - 20))
    status_is '.utc.state != "unknown"'
    sleep 19.5
    status_is '.utc.reason == "leap_second"'
    known_within "$PATIENCE"
    note "known $((-$("$TRUTH" left))) s after the leap second"
}

# none_missed_the_truth [SHARE]: at least that share was known, or there would have been little to miss.
none_missed_the_truth() {
    systemctl stop watcher
    note "in all: $(cat watched)"
    json_is ".wrong == 0 and .known > .reads * ${1:-0.33}" watched
}
