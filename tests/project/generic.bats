#!/usr/bin/env bats
# A 32-bit Arm build, under emulation: an architecture whose counter we do not know.
SOURCE=$BATS_TEST_DIRNAME/../..
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

@test "readers get the kernel's time" {
    run -0 "$BUILD-run" "$READERS" 2 0 <<<$'\nend'
    [[ ${lines[0]} == slow && ${lines[1]} == *' fast_reads=0 steps_back=0 beyond_bound=0 worst_ns=0' ]]
}

@test "the daemon and the tool run, and say why there is no counter" {
    launch "$BUILD-run" "$FASTCLOCKD" --config /dev/null
    logged 'x86-64 and arm64 only'
    run -1 "$BUILD-run" "$CTL" status
    [[ $output == *'no known counter'* ]]
}
