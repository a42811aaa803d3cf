#!/usr/bin/env bats
# The musl build's preload library and programs, against a daemon built with glibc.
SOURCE=$BATS_TEST_DIRNAME/../..
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

FASTCLOCKD=$BUILD/../run/daemon/fastclockd
CTL=$BUILD/../run/ctl/fastclockctl

@test "the libraries need only musl" {
    for library in "$PRELOAD" "$BUILD/client/libfastclock-client.so"; do
        [[ $(readelf --dynamic "$library" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p') == libc.so ]]
    done
}

@test "a program is fast, linked with the shared library or wholly static" {
    musl-gcc -static -O2 -pthread "-I$SOURCE/include" "$SOURCE/tests/system/probe.c" \
        "$BUILD/client/libfastclock-client.a" -o static
    start_daemon --coarse-interval 1ms
    [[ $("$PROBE") == fast* && $(./static) == fast* ]]
}

@test "the preload library keeps musl's contract, with a daemon and without" {
    LD_PRELOAD=$PRELOAD "$BUILD/tests/system/preload_test"
    start_daemon
    for reads in mixed plain ordered; do
        FASTCLOCK_PRELOAD_READS=$reads LD_PRELOAD=$PRELOAD "$BUILD/tests/system/preload_test"
    done
}

# Prints how many of the program's 300,000 calls got past the preload library.
calls_reaching_musl() {
    FASTCLOCK_PRELOAD_READS=ordered LD_PRELOAD=$PRELOAD:$PWD/counter.so "$BUILD/tests/system/hermit"
}

is_served() {
    calls_reaching_musl | json_is '. < 30000'
}

@test "the preload library serves musl's reads from the segment" {
    musl-gcc -shared -fPIC -xc - -o counter.so <<'END'
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
static long calls;
int clock_gettime(int id, void *time) { return calls++, syscall(SYS_clock_gettime, id, time); }
int gettimeofday(void *time, void *zone) { return calls++, syscall(SYS_gettimeofday, time, zone); }
int timespec_get(void *time, int base) { return clock_gettime(0, time) == 0 ? base : 0; }
__attribute__((destructor)) static void report(void) { dprintf(1, "%ld\n", calls); }
END
    (($(calls_reaching_musl) >= 300000))
    start_daemon
    with_no_missed_epoch is_served
}
