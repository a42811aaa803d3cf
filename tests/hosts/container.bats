#!/usr/bin/env bats
# One daemon serves containers through a read-only bind mount of its directory.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

# in_container UNSHARE-OPTION COMMAND...: with the default path, and no other way to the segment.
in_container() {
    # shellcheck disable=SC2016
    exec env -u FASTCLOCK_SEGMENT unshare --map-root-user --mount --pid --time --fork --kill-child \
        --mount-proc "$1" sh -c '
            mount -t tmpfs none /run && mkdir /run/fastclock &&
            mount --bind -o ro "$0" /run/fastclock && mount -t tmpfs none "$0" &&
            ! touch /run/fastclock/clock 2>/dev/null && exec "$@"' "$DIRECTORY" "${@:2}"
}

@test "a container is fast, before and after the daemon restarts" {
    need_namespaces
    open_readers in_container --monotonic=0 "$READERS" 2 0
    readers_are slow
    for _ in 1 2; do
        start_daemon
        eventually readers_are fast
        kill_daemon
        eventually readers_are slow
    done
    close_readers
}

@test "a container whose time namespace has an offset keeps its own time" {
    need_namespaces
    start_daemon --coarse-interval 1ms
    [[ $(in_container --monotonic=86400 "$PROBE") == clocks_disagree* ]]
    [[ $(in_container --boottime=86400 "$PROBE") == clocks_disagree* ]]
    [[ $(in_container --boottime=0 "$PROBE") == fast* ]]
}
