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

@test "this host's build of the preload library serves a program that brings glibc 2.17 or 2.28" {
    start_daemon
    "$SOURCE/scripts/fetch.sh" conda glibc-2.17 sysroot_linux-64=2.17
    for root in "$SOURCE"/build-dev/{conda/glibc-2.17,old-libc-root}/x86_64-conda-linux-gnu/sysroot; do
        gcc -D_GNU_SOURCE "--sysroot=$root" "-B$root/usr/lib64" "-L$root/lib64" "$SOURCE/tests/system/hermit.c" -o hermit \
            "-Wl,--dynamic-linker=$root/lib64/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,$root/lib64"
        "$SOURCE/build-dev/run/ctl/fastclockctl" run --reads ordered --report --json --output report ./hermit
        json_is '.clocks.realtime.fast_calls > 0' report
        is_silent env "LD_PRELOAD=$SOURCE/build-dev/run/client/preload/libfastclock-preload.so" ./hermit
    done
}
