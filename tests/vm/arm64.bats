#!/usr/bin/env bats
# A real arm64 kernel with 16 KiB pages, and the real unit, as the README's install from source has it.
# shellcheck source=tests/vm/guest.bash
. /vmtest/guest.bash

READERS=/usr/local/bin/readers

setup_file() {
    ldconfig
    systemd-sysusers
    systemctl enable --now fastclockd
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    open_readers "$READERS" 2 2
}

@test "clients are fast, on pages of 16 KiB, and the loader finds the libraries" {
    [[ $(uname -m) == aarch64 && $(getconf PAGESIZE) == 16384 ]]
    eventually readers_are fast
    eventually status_is '.fast and .daemon.verdict == "clocksource" and .daemon.waits_with == "io_uring"'
    fastclockctl check
    LD_PRELOAD=libfastclock-preload.so grep -q /run/fastclock/clock /proc/self/maps
    run ! journal_has life 'rseq is refused'
}

@test "the coarse time runs, and its owner's death is seen" {
    mkdir -p /etc/fastclock
    configure CoarseInterval=10ms
    eventually status_is '.daemon.coarse_interval_ns == 10e6'
    pid=$(daemon_pid)
    kill -STOP "$pid"
    eventually status_is ".fast and .daemon.pid != $pid"
    eventually readers_are fast
}

@test "a segment that is deleted is made again" {
    rm /run/fastclock/clock
    eventually status_is .fast
    eventually readers_are fast
}

@test "booted by UEFI, it knows that it is a guest, and its RTC shows a pause" {
    grep rtc-efi /sys/class/rtc/rtc0/name
    fastclockctl check | grep -E '^note +hypervisor +QEMU'
    sleep 6 # for it to find when the RTC's second turns
    /usr/local/bin/truth rtc 30
    eventually journal_has pause '(pause, of '
}
