#!/usr/bin/env bash
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

scripts/packages.sh install soak
build run -Djava=disabled -Dman=disabled
FASTCLOCKD=$BUILD/daemon/fastclockd "$BUILD/tests/soak" "${1:-600}"
