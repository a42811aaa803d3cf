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

@test "a daemon in such a namespace says why it will not run, and leaves the segment alone" {
    need_namespaces
    start_daemon
    stop_daemon
    before=$(head -c 4096 "$FASTCLOCK_SEGMENT" | cksum)
    shifted=(unshare --map-current-user --time --fork --kill-child)
    for offset in --monotonic=86400 --boottime=-1; do
        refuses 1 'time namespace has an offset' "${shifted[@]}" "$offset" "$FASTCLOCKD" --config /dev/null
    done
    [[ $(head -c 4096 "$FASTCLOCK_SEGMENT" | cksum) == "$before" ]]
    launch "${shifted[@]}" --monotonic=0 "$FASTCLOCKD" --config /dev/null
}

@test "status gives no pid for a daemon in another pid namespace" {
    need_namespaces
    launch unshare --map-current-user --pid --fork --kill-child "$FASTCLOCKD" --config /dev/null
    eventually status_is '.fast and .daemon.pid == null'
    "$CTL" status --alive | lacks 'pid 1'
}
