#!/usr/bin/env bash
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

scripts/packages.sh install run
build run -Djava=disabled -Dman=disabled
start_private_daemon
sleep 0.3 # the first epochs rest on a short baseline
echo
if ! "$BUILD/ctl/fastclockctl" status; then
    echo
    "$BUILD/ctl/fastclockctl" check
    exit 1
fi
"$BUILD/tests/fastclock-demo"
