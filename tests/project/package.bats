#!/usr/bin/env bats
# The Debian packages. ./dev vmtest installs, upgrades and removes them.

@test "the packages build, clean under lintian" {
    "$SOURCE/scripts/package.sh" "$BATS_TEST_TMPDIR"
    cd "$BATS_TEST_TMPDIR"
    ls fastclock_*.deb libfastclock-client1_*.deb libfastclock-client-dev_*.deb
    lintian --profile debian --allow-root --fail-on error,warning fastclock_*.changes
}
