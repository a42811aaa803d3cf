#!/usr/bin/env bats
# The daemon as an ordinary user, and another user beside it.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

OWNER=(setpriv --reuid 61001 --regid 61001 --clear-groups)
OTHER=(setpriv --reuid 61002 --regid 61002 --clear-groups)

start_as_owner() {
    ((EUID == 0)) || skip 'only root can act as two users'
    # The build folder may be closed to them.
    cp "$FASTCLOCKD" "$CTL" "$DIRECTORY"
    install -d -o 61001 "$DIRECTORY/run"
    FASTCLOCK_SEGMENT=$DIRECTORY/run/clock
    launch "${OWNER[@]}" "$DIRECTORY/fastclockd" --config /dev/null
}

@test "the daemon needs no root, and serves other users" {
    start_as_owner
    eventually "${OTHER[@]}" "$DIRECTORY/fastclockctl" status
    refuses 1 'Permission denied' "${OTHER[@]}" "$DIRECTORY/fastclockd" --config /dev/null
}

@test "another user can change nothing there" {
    start_as_owner
    run ! "${OTHER[@]}" dd if=/dev/zero "of=$FASTCLOCK_SEGMENT" count=1 conv=notrunc
    run ! "${OTHER[@]}" truncate -s 0 "$FASTCLOCK_SEGMENT"
    run ! "${OTHER[@]}" rm -f "$FASTCLOCK_SEGMENT"
    run ! "${OTHER[@]}" touch "$FASTCLOCK_SEGMENT.new"
    eventually status_is .fast
}

@test "no lock that another user can take stops the daemon or its restart" {
    start_as_owner
    stop_daemon
    run ! "${OTHER[@]}" flock --nonblock "$FASTCLOCK_SEGMENT.lock" true
    for path in "$FASTCLOCK_SEGMENT" "$DIRECTORY/run"; do
        "${OTHER[@]}" flock --no-fork "$path" sleep 100 3>&- &
        eventually sh -c "! flock --nonblock '$path' true"
    done
    start_as_owner
    eventually status_is '.fast and .events.restarts == 1'
}
