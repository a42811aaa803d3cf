#!/usr/bin/env bats
# shellcheck source=tests/bindings/bindings.bash
. "$SOURCE/tests/bindings/bindings.bash"

@test "Go, Rust and Java pass ordered times to C and back, while the daemon is stalled and killed" {
    "$SOURCE/scripts/relays.sh" "$BUILD/bindings/java/fastclock.jar"
    FASTCLOCKD=$FASTCLOCKD "$BUILD/tests/soak" 8 4 "$SOURCE"/build-dev/relays/{go,rust,java}
}

@test "the soak passes memory that stops growing, and fails memory that goes on, with its figures" {
    # Each client sleeps between two bursts of reads. The daemon never sleeps for as long.
    gcc -shared -fPIC -xc - -o leak.so <<'END'
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
int nanosleep(const struct timespec *time, struct timespec *left)
{
    static int sleeps;
    if (time->tv_nsec == 50000000 && ++sleeps < atoi(getenv("LEAKING_SLEEPS")))
        mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return clock_nanosleep(CLOCK_MONOTONIC, 0, time, left);
}
END
    export FASTCLOCKD
    LEAKING_SLEEPS=80 LD_PRELOAD=$PWD/leak.so "$BUILD/tests/soak" 1 1 3>&- &
    run -1 env LEAKING_SLEEPS=1000000 "LD_PRELOAD=$PWD/leak.so" "$BUILD/tests/soak" 1 1
    grep -E '^a client, .*VmSize in KiB( [0-9]+){4}; .*IT KEEPS GROWING' <<<"$output"
    wait $!
}
