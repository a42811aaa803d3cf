#!/usr/bin/env bash
# relays.sh JAR: builds the soak's Go, Rust and Java readers, as commands in build-dev/relays/.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

folder=$WORK/relays
mkdir -p "$folder"
(cd tests/soak/go && CGO_ENABLED=0 quietly go build -o "$folder/go")
quietly cargo build --release --manifest-path tests/soak/rust/Cargo.toml
cp "$CARGO_TARGET_DIR/release/relay" "$folder/rust"
quietly javac -cp "$1" -d "$folder" tests/soak/Relay.java
printf '#!/bin/sh\nexec java -cp "%s" Relay\n' "$1:$folder" >"$folder/java"
chmod +x "$folder/java"
