#!/usr/bin/env bats
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

JAR=$BUILD/bindings/java/fastclock.jar

setup_file() {
    javac -Xlint:all -Werror -cp "$JAR" -d "$BATS_FILE_TMPDIR" "$SOURCE/tests/java/FastClockCheck.java"
}

@test "the jar works without its native library" {
    start_daemon
    open_readers java -cp "$JAR:$BATS_FILE_TMPDIR" -Djava.library.path=/nonexistent FastClockCheck
    readers_are slow
    close_readers
}

@test "every Java clock stays right as a ticking daemon comes, dies and returns" {
    open_readers java -Xcheck:jni -cp "$JAR:$BATS_FILE_TMPDIR" "-Dfastclock.library=$BUILD/bindings/java/libfastclock-jni.so" FastClockCheck
    readers_are slow
    for _ in 1 2; do
        start_daemon --coarse-interval 1ms
        eventually readers_are fast
        kill_daemon
        eventually readers_are slow
    done
    close_readers
}
