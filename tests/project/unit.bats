#!/usr/bin/env bats
# The systemd unit, as a file. ./dev vmtest runs the daemon under it.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

@test "the unit is clean under systemd-analyze verify" {
    sed "s|@sbindir@|$BUILD/daemon|" "$SOURCE/systemd/fastclockd.service.in" >fastclockd.service
    run -0 systemd-analyze verify --man=no ./fastclockd.service
    [[ $output != *fastclockd* ]]
}

@test "the unit's exposure is 1.5 or better" {
    systemd-analyze security --offline=true --threshold=15 "$BUILD/systemd/fastclockd.service"
}

@test "the program that sets the guest's clock refuses to run here" {
    refuses 1 'only in the guest' "$BUILD/tests/upset" guard
}
