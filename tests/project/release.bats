#!/usr/bin/env bats
# The last release, built from git, crossed with this build. Readers fail if time ever
# goes back.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

OLD=$SOURCE/build-dev/release
OLD_DAEMON=$OLD/build/daemon/fastclockd
OLD_CTL=$OLD/build/ctl/fastclockctl

# old_program OUTPUT SOURCE LIBRARY: compiled against the release's headers.
old_program() {
    gcc -O2 -D_GNU_SOURCE -pthread "-I$OLD/source/"{.,include,tests/support} "$OLD/source/tests/$2" \
        "$OLD"/source/tests/support/{daemon,witness}.c "$3" -o "$BATS_FILE_TMPDIR/$1"
}

setup_file() {
    for program in support/readers system/probe; do
        old_program "${program#*/}-shared" "$program.c" "$OLD/build/client/libfastclock-client.so"
        old_program "${program#*/}-static" "$program.c" "$OLD/build/client/libfastclock-client.a"
    done
}

on_new_library() {
    LD_LIBRARY_PATH=$BUILD/client exec "$BATS_FILE_TMPDIR/$1" "${@:2}"
}

# lives_through DAEMON...: each in turn takes the segment over, and the open readers are fast on it.
lives_through() {
    local daemon inode=
    for daemon in "$@"; do
        launch "$daemon" --config /dev/null --coarse-interval 1ms
        eventually readers_are fast
        [[ ${inode:=$(stat -c %i "$FASTCLOCK_SEGMENT")} == "$(stat -c %i "$FASTCLOCK_SEGMENT")" ]]
        kill_daemon
    done
    eventually readers_are slow
}

@test "an old program runs on the new shared library, through its inline read" {
    start_daemon --coarse-interval 1ms
    [[ $(on_new_library probe-shared) == fast* ]]
    cat >inline.c <<'END'
#include <fastclock.h>
int main(void)
{
    int64_t ns;
    fastclock_realtime_ns();
    fastclock_realtime_coarse_ns();
    return !fastclock_window_read(&fastclock_process_window, FASTCLOCK_REALTIME, false, &ns, NULL) ||
           !fastclock_window_read_coarse(&fastclock_process_window, FASTCLOCK_REALTIME, &ns);
}
END
    gcc "-I$OLD/source/include" inline.c "$OLD/build/client/libfastclock-client.so" -o inline
    LD_LIBRARY_PATH=$BUILD/client with_no_missed_epoch ./inline
}

@test "an old program on the new library follows a segment that is made again, keeping no deleted file" {
    open_readers on_new_library readers-shared 1 0
    eventually grep -q "$BUILD/client" "/proc/$READERS_PID/maps"
    for _ in 1 2 3; do
        lives_through "$FASTCLOCKD"
        rm "$FASTCLOCK_SEGMENT"
    done
    start_daemon
    eventually readers_are fast
    lacks "$FASTCLOCK_SEGMENT.*deleted" <"/proc/$(pgrep --parent "$READERS_PID")/maps"
    close_readers
}

@test "an old static program runs on the new daemon" {
    start_daemon --coarse-interval 1ms
    [[ $("$BATS_FILE_TMPDIR/probe-static") == fast* ]]
    eventually "$OLD_CTL" status
    "$OLD_CTL" run grep -q "$FASTCLOCK_SEGMENT" /proc/self/maps
}

# fields_of COMMAND...: the path of every field in its JSON.
fields_of() {
    "$@" | jq -c 'paths | map(if type == "number" then 0 else . end)' | sort -u
}

@test "every JSON field of the old tool is still there" {
    start_synchronized_daemon
    eventually status_is '.fast and .utc.state == "synchronized"'
    for command in status check metrics dump 'watch --count 1'; do
        read -ra words <<<"$command"
        fields_of "$CTL" "${words[@]}" --json >new
        fields_of "$OLD_CTL" "${words[@]}" --json | lacks -vxFf new
    done
}

@test "each tool converts what the other has recorded, and the old one knows UTC from the new daemon" {
    start_synchronized_daemon
    eventually status_is .fast
    "$BUILD/tests/system/stamps" 200 >counters
    cut -d ' ' -f 1 counters | "$CTL" convert >history_ns
    "$CTL" record --once --output new
    "$OLD_CTL" record --once --output old
    cut -d ' ' -f 1 counters | "$CTL" convert --calibration old | cmp - history_ns
    cut -d ' ' -f 1 counters | "$OLD_CTL" convert --calibration new | cmp - history_ns
    "$OLD_CTL" wait-sync --width 1s --timeout 20s
}

@test "a new program runs on the old daemon" {
    launch "$OLD_DAEMON" --config /dev/null --coarse-interval 1ms
    [[ $("$PROBE") == fast* ]]
    eventually "$CTL" status
}

@test "each daemon takes over the other's segment under old clients" {
    open_readers "$BATS_FILE_TMPDIR/readers-static" 2 0
    lives_through "$OLD_DAEMON" "$FASTCLOCKD" "$OLD_DAEMON" "$FASTCLOCKD"
    close_readers
}

@test "each daemon takes over the other's segment under new clients" {
    open_readers "$READERS" 2 0
    lives_through "$FASTCLOCKD" "$OLD_DAEMON" "$FASTCLOCKD" "$OLD_DAEMON"
    close_readers
}

@test "neither daemon starts beside the other" {
    start_daemon
    refuses 1 'another fastclockd' "$OLD_DAEMON" --config /dev/null
    stop_daemon
    launch "$OLD_DAEMON" --config /dev/null
    refuses 1 'another fastclockd' "$FASTCLOCKD" --config /dev/null
}

@test "the old jar is fast on the new native library" {
    javac -d old "$OLD"/source/bindings/java/src/main/java/fastclock/*.java "$OLD/source/tests/java/FastClockCheck.java"
    start_daemon --coarse-interval 1ms
    open_readers java "-Dfastclock.library=$BUILD/bindings/java/libfastclock-jni.so" -cp old FastClockCheck
    eventually readers_are fast
    close_readers
}
