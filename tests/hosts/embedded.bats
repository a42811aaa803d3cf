#!/usr/bin/env bats
# The embedded clock beside other runtimes, and on other hosts than this one.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

# build [COMPILER ARGUMENT]...: from source, so that a sanitizer sees inside the libraries.
build() {
    "${CC:-gcc}" -O1 -g "-I$SOURCE" "-I$SOURCE/include" "$@" "$SOURCE/tests/hosts/embedder.c" \
        "$SOURCE"/{embedded,client}/amalgamation.c -lm -pthread -o embedder
}

@test "a daemon takes over after a minute, with no step back and no lost counter value" {
    need_counter_clocksource
    "$BUILD/tests/system/handover_test" 'a_daemon_takes_over*' | grep -x 'ok 1 - a_daemon_takes_over[a-z_]*'
}

@test "AddressSanitizer and ThreadSanitizer find nothing" {
    need_counter_clocksource
    for sanitizer in address,undefined thread; do
        build "-fsanitize=$sanitizer" -Wno-tsan
        [[ $(setarch -R ./embedder 2>&1) == 'fast, embedded' ]]
    done
}

@test "the embedded thread publishes under rseq in a program that is static or not position-independent" {
    need_counter_clocksource
    for flag in -static -no-pie; do
        build -fPIC "$flag"
        [[ $(strace --follow-forks --trace rseq --status failed --output calls ./embedder) == 'fast, embedded' ]]
        grep -v ENOSYS calls | lacks rseq
    done
}

@test "under the preload library it follows the kernel, and under faketime it does not start" {
    need_counter_clocksource
    build
    [[ $(LD_PRELOAD=$PRELOAD ./embedder) == 'fast, embedded' ]]
    [[ $(faketime '2001-02-03' ./embedder) == program_clock ]]
}

@test "the embedded clock does not start on another clocksource, and prints nothing" {
    need_namespaces
    build
    [[ $(on_clocksources kvm-clock 'kvm-clock tsc' ./embedder 2>&1) == counter_unfit ]]
}

@test "the embedded clock leaves the counter when the kernel does, and returns with it" {
    need_namespaces
    need_counter_clocksource
    name=$(</sys/devices/system/clocksource/clocksource0/current_clocksource)
    FASTCLOCK_TEST_EMBED=1 open_readers on_clocksources "$name" "$name hpet" "$READERS" 2 1
    eventually readers_are fast
    echo hpet >sources/current_clocksource
    eventually readers_are slow
    echo "$name" >sources/current_clocksource
    eventually readers_are fast
    close_readers
}

@test "the library exports its two calls, has no other name that could clash, and needs no libdl" {
    library=$BUILD/embedded/libfastclock-embedded.a
    [[ $(readelf --wide --symbols "$library" | awk '$5 == "GLOBAL" && $6 != "HIDDEN" && $7 != "UND" { print $8 }' | sort | xargs) == \
        'fastclock_embed fastclock_is_embedded' ]]
    nm --extern-only --defined-only --format=just-symbols "$library" | lacks -vE '^(fastclock_|$)|:$'
    nm --undefined-only "$library" | lacks ' dl'
}
