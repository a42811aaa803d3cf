#!/usr/bin/env bats
# shellcheck source=tests/bindings/bindings.bash
. "$SOURCE/tests/bindings/bindings.bash"

@test "Go, Rust and Java pass ordered times to C and back, while the daemon is stalled and killed" {
    "$SOURCE/scripts/relays.sh" "$BUILD/bindings/java/fastclock.jar"
    FASTCLOCKD=$FASTCLOCKD "$BUILD/tests/soak" 8 4 "$SOURCE"/build-dev/relays/{go,rust,java}
}
