#!/usr/bin/env bats
# A user's program under the tools that users run.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

is_clean_with_and_without_daemon() {
    export PROBE_THREADS_FIRST=1
    run -0 "$@"
    [[ $output =~ ^segment_missing\ [0-9]+$ ]]
    start_daemon --coarse-interval 1ms
    run -0 "$@"
    [[ $output =~ ^fast\ [0-9]+$ ]]
}

# With the library as shipped, and with its sources under the sanitizer too, as in a subproject.
is_clean_under() {
    local flags=("$2" -O1 -g -Wall -Werror -D_GNU_SOURCE -pthread "-I$SOURCE/include" "$SOURCE/tests/system/probe.c")
    "$1" "${flags[@]}" "$BUILD/client/libfastclock-client.a" -o shipped
    "$1" "${flags[@]}" "-I$SOURCE" "$SOURCE/client/amalgamation.c" -o rebuilt
    # Older sanitizers cannot cope with the address randomisation of newer kernels.
    is_clean_with_and_without_daemon setarch -R sh -c './shipped >/dev/null && ./rebuilt'
}

@test "gcc's ThreadSanitizer reports nothing" { is_clean_under gcc -fsanitize=thread; }
@test "clang's ThreadSanitizer reports nothing" { is_clean_under clang -fsanitize=thread; }
@test "ASan and UBSan report nothing" { is_clean_under gcc -fsanitize=address,undefined; }

@test "MemorySanitizer reports nothing, whether or not the library is built with it" {
    flags=(-fsanitize=memory -O1 -D_GNU_SOURCE "-I$SOURCE/include" "$SOURCE/tests/hosts/results.c")
    clang "${flags[@]}" "$BUILD/client/libfastclock-client.a" -o static
    clang "${flags[@]}" "$BUILD/client/libfastclock-client.so" "-Wl,-rpath,$BUILD/client" -o shared
    clang "${flags[@]}" "-I$SOURCE" "$SOURCE/client/amalgamation.c" -o rebuilt
    setarch -R sh -c './static && ./shared && ./rebuilt'
    start_daemon
    sleep 0.2 # so that there is some history to save
    setarch -R sh -c './static && ./shared && ./rebuilt'
}

@test "valgrind reports nothing" {
    is_clean_with_and_without_daemon valgrind --quiet --error-exitcode=9 --leak-check=full "$PROBE"
}

@test "under faketime a program gets the faked time" {
    start_daemon --coarse-interval 1ms
    run -0 faketime -m -f '@2001-09-09 12:00:00' "$PROBE"
    [[ $output == 'clocks_disagree 1000'?????? ]]
    for change in +0.3 -3d '+0 x2'; do
        run -0 faketime -m -f "$change" "$PROBE"
        [[ $output != fast* ]]
    done
}

@test "faketime that begins after the first read is followed within a lease, under the preload library too" {
    start_daemon --coarse-interval 1ms
    gcc "-I$SOURCE/include" "$SOURCE/tests/hosts/late_faketime.c" "$BUILD/client/libfastclock-client.a" -o late
    faketime=$(faketime -f +0 printenv LD_PRELOAD)
    export FAKETIME=+0 FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1 # even +0 moves that clock
    [[ $(timeout 60 env "LD_PRELOAD=$faketime" ./late 0) == 100 ]]
    [[ $(timeout 60 env "LD_PRELOAD=$faketime" ./late 1) == 100 ]]
    [[ $(timeout 60 env FASTCLOCK_PRELOAD_READS=ordered "LD_PRELOAD=$PRELOAD:$faketime" ./late 2) == 100 ]]
}

@test "C++ clocks mix with the standard ones, with a daemon and without" {
    "$BUILD/tests/system/chrono_test"
    start_daemon
    "$BUILD/tests/system/chrono_test"
}

# each_way_to_link COMMAND...: the command gets the compiler, the library and the flags.
each_way_to_link() {
    local static=$BUILD/client/libfastclock-client.a shared=$BUILD/client/libfastclock-client.so
    for library in "$static" "$shared"; do
        "$@" gcc "$library"
        "$@" gcc "$library" -no-pie -fno-pie
        "$@" gcc "$library" -fsanitize=address
        "$@" clang "$library" -fsanitize=address
    done
    "$@" gcc "$static" -static
    "$@" gcc "$static" -static-pie
}

# gives_reason REASON SOURCE COMPILER LIBRARY [FLAG]...
gives_reason() {
    "$3" -D_GNU_SOURCE -pthread "-I$SOURCE/include" "$SOURCE/tests/$2" "${@:4}" -o program
    LD_LIBRARY_PATH=$BUILD/client setarch -R ./program >said
    [[ $(cat said) == "$1"* ]]
}

@test "a program that defines clock_gettime gets its own time, with a daemon or without" {
    gives_reason program_clock hosts/simulator.c gcc "$BUILD/client/libfastclock-client.a"
    start_daemon --coarse-interval 1ms
    each_way_to_link gives_reason program_clock hosts/simulator.c
}

@test "a static, non-PIE or sanitized program is not taken for one that defines clock_gettime" {
    start_daemon
    echo '#include <time.h>
        void *gettime_address(void) { return (void *)clock_gettime; }' >takes_address.c
    is_fast_with_that() { gives_reason fast system/probe.c "$@" takes_address.c; }
    each_way_to_link is_fast_with_that
}
