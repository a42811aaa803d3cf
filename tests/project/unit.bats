#!/usr/bin/env bats
# The systemd unit, as a file. ./dev vmtest runs the daemon under it.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

@test "the units are clean under systemd-analyze verify" {
    cp "$SOURCE"/systemd/*.timer .
    for template in "$SOURCE"/systemd/*.service.in; do
        sed "s|@sbindir@|${FASTCLOCKD%/*}|; s|@bindir@|${CTL%/*}|" "$template" >"$(basename "$template" .in)"
    done
    run -0 systemd-analyze verify --man=no ./*.service ./*.timer
    [[ $output != *fastclock* ]]
}

@test "the unit's exposure is 2.0 or better" {
    systemd-analyze security --offline=true --threshold=20 "$BUILD/systemd/fastclockd.service"
}

@test "the program that sets the guest's clock refuses to run here" {
    refuses 1 'only in the guest' "$BUILD/tests/upset" guard
}
