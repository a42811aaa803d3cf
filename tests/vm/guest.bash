# shellcheck shell=bash
# For the bats files that run in the guest, on the installed packages and the real unit.
BUILD=/nonexistent SOURCE=/vmtest
# shellcheck source=tests/support/common.bash
. /vmtest/common.bash

unset FASTCLOCK_CHRONY_PORT FASTCLOCK_FIND_PTP DBUS_SYSTEM_BUS_ADDRESS
CTL=fastclockctl
READERS=/vmtest/readers
UPSET=/vmtest/upset

# Every test runs under two readers, and fails if monotonic ever goes back for them.
setup() {
    "$UPSET" guard
    cd "$BATS_TEST_TMPDIR" || return
    systemctl reset-failed # tests start the daemon more often than its start limit allows
    [[ ! -e /usr/sbin/fastclockd ]] || open_readers "$READERS" 2 2
}

teardown() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || journalctl --no-pager -n 15 -u fastclockd
    [[ ! ${READERS_PID:-} ]] || close_readers
}

note() {
    echo "# $*" >&3
}

configure() {
    printf '%s\n' '[Clock]' "$@" >/etc/fastclock/fastclockd.conf
    systemctl reload fastclockd
}

# Adds the lines on its input to the unit's [Service], for one start only.
restart_with_lines() {
    mkdir -p /run/systemd/system/fastclockd.service.d
    { echo '[Service]' && cat; } >/run/systemd/system/fastclockd.service.d/try.conf
    systemctl daemon-reload
    systemctl restart fastclockd
    rm -r /run/systemd/system/fastclockd.service.d
    systemctl daemon-reload
}

install_and_start() {
    dpkg -i /vmtest/current/*.deb
    systemctl enable --now fastclockd
}

# noting COMMAND...: shows what it prints, whether or not it fails.
noting() {
    local said code=0
    said=$("$@") || code=$?
    note "$said"
    return "$code"
}

status_of() {
    jq -r "$1" <<<"$("$CTL" status --json)"
}

daemon_pid() {
    systemctl show --value --property MainPID fastclockd
}

journal_has() {
    journalctl --quiet --no-pager "FASTCLOCK_EVENT=$1" | grep -F -- "$2"
}
