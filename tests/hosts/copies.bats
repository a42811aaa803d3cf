#!/usr/bin/env bats
# Several copies of the library in one process, each side calling other parts of its own.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

STATIC=$BUILD/client/libfastclock-client.a
SHARED=$BUILD/client/libfastclock-client.so

# side OUTPUT USE [COMPILER ARGUMENT]...
side() {
    gcc -O1 "-I$SOURCE/include" "-DUSES_$2" "$SOURCE/tests/hosts/copy.c" -o "$1" "-Wl,-rpath,$BUILD/client" "${@:3}"
}

# are_whole PROGRAM'S-COPY LIBRARY'S-COPY [WRAPPER]...: linked at start, and loaded as a plugin.
are_whole() {
    local uses program_use library_use
    start_daemon --coarse-interval 1ms
    for uses in 'COARSE CONVERSION' 'CONVERSION TEST_CLOCK' 'TEST_CLOCK COARSE'; do
        read -r program_use library_use <<<"$uses"
        side library.so "$library_use" -DSIDE=in_library -shared -fPIC "$2"
        side linked "$program_use" "$1" -Wl,--no-as-needed ./library.so
        side loader "$program_use" "$1" -rdynamic
        for program in linked loader; do
            eventually status_is .fast
            "${@:3}" "./$program" ./library.so
        done
    done
}

@test "a static program, and a library on the shared one" { are_whole "$STATIC" "$SHARED"; }
@test "a program on the shared library, and a library with its own" { are_whole "$SHARED" "$STATIC"; }
@test "a static copy on each side" { are_whole "$STATIC" "$STATIC"; }
@test "two copies, and the preload library's too" { are_whole "$STATIC" "$SHARED" "$CTL" run --reads ordered; }

@test "the static library exports nothing" {
    readelf --wide --symbols "$STATIC" | grep -v ' UND ' | lacks 'GLOBAL *DEFAULT'
}
