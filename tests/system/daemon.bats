#!/usr/bin/env bats
# fastclockd, as an operator meets it.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

@test "the daemon pins itself, says what it does, and exits 0 when asked" {
    cpu=$(affinity self | grep -oE '[0-9]+$')
    start_daemon --cpu "$cpu"
    [[ $(affinity "$DAEMON") == "$cpu" ]]
    eventually status_is ".fast and .daemon.cpu == $cpu and .daemon.pid == $DAEMON"
    stop_daemon
    logged 'stopped'
    eventually status_is '.reason == "daemon_silent" and .daemon.running == false'
}

@test "by default it pins itself to one CPU that it is allowed" {
    cpu=$(affinity self | grep -oE '[0-9]+$')
    launch taskset -c "$cpu" "$FASTCLOCKD" --config /dev/null
    [[ $(affinity "$DAEMON") == "$cpu" ]]
}

@test "by default it keeps off an isolated CPU" {
    need_namespaces
    need_two_cpus
    echo 0 >isolated
    # shellcheck disable=SC2016
    launch unshare --map-root-user --mount sh -c \
        'mount --bind isolated /sys/devices/system/cpu/isolated && exec "$0" --config /dev/null' "$FASTCLOCKD"
    [[ $(affinity "$DAEMON") == 1 ]]
}

@test "bad input gets one line, and leaves a running daemon and its clients alone" {
    start_daemon
    open_readers "$READERS" 2 1
    inode=$(stat -c %i "$FASTCLOCK_SEGMENT")

    refuses 2 "unrecognized option '--nope'" "$FASTCLOCKD" --nope
    refuses 2 "invalid option -- 'x'" "$FASTCLOCKD" -xy
    refuses 2 "'--cpu' requires an argument" "$FASTCLOCKD" --cpu
    refuses 2 "unexpected argument 'a\\x0ab'" "$FASTCLOCKD" $'a\nb'
    refuses 2 "--epoch '7' is not allowed; use a time from 2ms" "$FASTCLOCKD" --epoch 7
    refuses 78 'cannot pin to CPU 1023: this process may use' "$FASTCLOCKD" --cpu 1023
    refuses 1 'another fastclockd is publishing' "$FASTCLOCKD"
    refuses 1 'cannot open /proc/clock.lock' "$FASTCLOCKD" --segment /proc/clock
    refuses 1 'cannot create the directory' "$FASTCLOCKD" --segment "$DIRECTORY/a/b/clock"
    refuses 1 'is not a regular file' "$FASTCLOCKD" --segment "$DIRECTORY"
    mkdir -m 777 open
    refuses 1 'any user could replace' "$FASTCLOCKD" --segment open/clock

    eventually readers_are fast
    close_readers
    [[ $(stat -c %i "$FASTCLOCK_SEGMENT") == "$inode" ]]
    eventually status_is ".daemon.pid == $DAEMON and .events.restarts == 0"
}

@test "the daemon starts over a dead daemon's lock, and reuses the segment" {
    start_daemon
    inode=$(stat -c %i "$FASTCLOCK_SEGMENT")
    kill_daemon
    start_daemon
    logged 'carrying on from a daemon that died'
    [[ $(stat -c %i "$FASTCLOCK_SEGMENT") == "$inode" ]]
    eventually status_is '.fast and .events.restarts == 1'
}

@test "a file that is no segment is moved aside, not lost" {
    echo 'my notes' >"$FASTCLOCK_SEGMENT"
    start_daemon
    [[ $(cat "$FASTCLOCK_SEGMENT.damaged") == 'my notes' ]]
    eventually status_is .fast
}

@test "under umask 077 every user can read the segment, and none the lock" {
    FASTCLOCK_SEGMENT=$DIRECTORY/new/clock
    umask 077
    start_daemon
    [[ $(stat -c %a "$DIRECTORY/new" "$FASTCLOCK_SEGMENT" "$FASTCLOCK_SEGMENT.lock" | xargs) == '755 644 600' ]]
}

@test "a segment that others could write is replaced" {
    start_daemon
    stop_daemon
    chmod 666 "$FASTCLOCK_SEGMENT"
    exec 7<>"$FASTCLOCK_SEGMENT"
    start_daemon
    [[ ! $FASTCLOCK_SEGMENT -ef /proc/self/fd/7 && $(stat -c %a "$FASTCLOCK_SEGMENT") == 644 ]]
}

@test "a segment damaged under the daemon is made again, and clients follow" {
    start_daemon
    open_readers "$READERS" 1 1
    eventually readers_are fast
    echo damaged | dd of="$FASTCLOCK_SEGMENT" conv=notrunc status=none
    eventually logged 'was overwritten; making it again'
    eventually status_is .fast
    sleep 0.1 # the old slots run out
    eventually readers_are fast
    close_readers
}

is_as_made() {
    [[ $(stat -c '%a %u:%g' "$FASTCLOCK_SEGMENT") == "644 $(id -u):$(id -g)" ]]
}

@test "a change of its mode is logged and mended, and the history is kept" {
    start_daemon
    open_readers "$READERS" 1 1
    eventually readers_are fast
    "$BUILD/tests/system/stamps" 20 | cut -d ' ' -f 1 >counters
    "$CTL" convert counters >before
    for mode in 0664 0600; do
        chmod "$mode" "$FASTCLOCK_SEGMENT"
        eventually logged "was given the mode $mode; making it again"
        eventually is_as_made
        eventually status_is .fast
    done
    "$CTL" convert counters | cmp - before
    eventually readers_are fast
    close_readers
}

@test "a change of the segment's owner or group is logged and mended" {
    ((EUID == 0)) || skip 'needs root'
    start_daemon
    for owner in 61001:0 0:61001; do
        chown "$owner" "$FASTCLOCK_SEGMENT"
        eventually logged "was given the owner $owner; making it again"
        eventually is_as_made
    done
    eventually status_is .fast
}

@test "a full file system is a clear error at start, and no crash later" {
    need_namespaces
    # shellcheck disable=SC2016
    small='mount -t tmpfs -o "size=$1,mode=755" none "$2" && exec "$0" --config /dev/null'
    refuses 1 'No space left on device' unshare --map-root-user --mount sh -c "$small" "$FASTCLOCKD" 64k "$DIRECTORY"

    launch unshare --map-root-user --mount sh -c "$small" "$FASTCLOCKD" 512k "$DIRECTORY"
    inside=/proc/$DAEMON/root$DIRECTORY
    run ! dd if=/dev/zero "of=$inside/filler" bs=4k
    sleep 2 # the history reaches new pages
    eventually "$CTL" --segment "$inside/clock" status
}

@test "where io_uring is refused it waits with ppoll, and says so once" {
    launch "$BUILD/tests/system/deny" io_uring_setup "$FASTCLOCKD" --config /dev/null
    eventually status_is '.fast and .daemon.waits_with == "ppoll"'
    [[ $(grep -c ppoll "$LOG") == 1 ]]
    stop_daemon
}

@test "the daemon tells systemd that it is ready only when clients are fast, and feeds the watchdog" {
    python3 "$SOURCE/tests/system/notify.py" "$FASTCLOCK_SEGMENT" 0 "$FASTCLOCKD"
}

@test "each stall is counted, and after the first few the log has a summary" {
    start_daemon
    for _ in {1..14}; do
        kill -STOP "$DAEMON"
        sleep 0.06
        kill -CONT "$DAEMON"
        eventually status_is .fast
    done
    status_is '.events.missed_epochs >= 14'
    stop_daemon
    [[ $(grep -c missed "$LOG") == 4 ]]
    # No epoch is lost between the lines and the summary.
    logged=$(sed -nE 's/^fastclockd: (missed|[0-9]+ missed events in [0-9]+ s, of) ([0-9]+) epoch.*/\2/p' "$LOG" | jq -s add)
    "$CTL" dump --json | json_is ".report.events.missed_epochs == $logged"
}

@test "the daemon stops feeding the watchdog once its housekeeping thread has hung" {
    # A reload makes room for the history, and this never returns from that.
    gcc -shared -fPIC -xc - -o hang.so <<'END'
#include <unistd.h>
int posix_fallocate64(int file, long offset, long bytes)
{
    while (access("hang", F_OK) == 0)
        pause();
    return ftruncate(file, 48 << 20);
}
END
    ASAN_OPTIONS=verify_asan_link_order=0 python3 "$SOURCE/tests/system/notify.py" "$FASTCLOCK_SEGMENT" hangs \
        env "LD_PRELOAD=$PWD/hang.so" "$FASTCLOCKD" 2>"$LOG"
    logged "not feeding systemd's watchdog"
}

@test "a short soak finds no step back and no growth" {
    # ASan would otherwise keep all that is freed, which looks like a leak.
    ASAN_OPTIONS=quarantine_size_mb=0:thread_local_quarantine_size_kb=0 FASTCLOCKD=$FASTCLOCKD "$BUILD/tests/soak" 4 20
}
