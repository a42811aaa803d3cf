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

@test "C++ clocks mix with the standard ones, with a daemon and without" {
    "$BUILD/tests/system/chrono_test"
    start_daemon
    "$BUILD/tests/system/chrono_test"
}
