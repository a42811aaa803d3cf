#!/usr/bin/env bash
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

scripts/packages.sh install soak
build soak -Djava=enabled -Dman=disabled
scripts/relays.sh "$BUILD/bindings/java/fastclock.jar"
FASTCLOCKD=$BUILD/daemon/fastclockd "$BUILD/tests/soak" "${1:-600}" 1000 "$WORK"/relays/{go,rust,java}
