#!/usr/bin/env bats
# A build against glibc 2.28 and json-c 0.13, running on them.
SOURCE=$BATS_TEST_DIRNAME/../..
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

@test "the daemon runs on glibc 2.28, with rseq and a tick" {
    start_daemon --coarse-interval 1ms
    grep -q 'libc-2\.28' "/proc/$DAEMON/maps"
    run ! logged refused
    eventually status_is '.fast and .daemon.coarse_interval_ns == 1e6'
    open_readers "$READERS" 2 0
    eventually readers_are fast
    kill_daemon
    eventually readers_are slow
    close_readers
}

@test "the tool's JSON keeps all 64 bits of a number" {
    start_daemon
    stop_daemon
    printf '\377\377\377\377\377\377\377\377' | dd "of=$FASTCLOCK_SEGMENT" bs=1 seek=128 conv=notrunc status=none
    "$CTL" dump --json | grep '"sequence": 18446744073709551615'
}
