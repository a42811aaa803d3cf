# shellcheck shell=bash disable=SC2034
# For tests that install a binding outside the checkout, as a user would.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

PACKAGES=$BATS_FILE_TMPDIR/packages
UPSTREAM=$BATS_FILE_TMPDIR/upstream
export CARGO_TARGET_DIR=$SOURCE/build-dev/cargo

# The example says why it is fast or not, and then the time.
says() {
    [[ $("${@:2}") == "$1 "* ]]
}

is_fast_only_with_a_daemon() {
    says segment_missing "$@"
    tells_the_time "$@"
    start_daemon
    eventually says fast "$@"
    tells_the_time "$@"
    stop_daemon
    rm "$FASTCLOCK_SEGMENT"
}

opens_of_segment() {
    strace -f -e trace=openat -o opens "$@" | grep -x segment_missing >&2 && grep -c "$FASTCLOCK_SEGMENT" opens
}

# obeys_no_retry COMMAND...: it attaches, prints the reason, and reads for 0.6 s. With one more argument
# it forbids further opens, so that only its attaching makes any.
obeys_no_retry() {
    local usual sealed
    usual=$(opens_of_segment "$@")
    sealed=$(opens_of_segment "$@" never)
    ((usual > sealed && sealed <= 2))
}
