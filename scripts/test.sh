#!/usr/bin/env bash
# Runs every stage, whatever became of the last, and leaves their TAP in build-dev/results/.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

# A test that dies without a word must count as a failure too.
meson_test() {
    local status=0
    meson test -C "$BUILD" --no-rebuild --print-errorlogs "$@" >&2 || status=$?
    jq -r '.stdout, (select(.result != "OK" and (.stdout | test("(^|\n)not ok") | not))
        | "not ok - \(.name): \(.result)")' "$BUILD/meson-logs/testlog.json" >>"$results"
    return "$status"
}

stage_native() {
    scripts/fetch.sh promtool && scripts/fetch.sh jars &&
        build test -Dtests=true -Dbench=true -Djava=enabled -Dman=enabled -Dwerror=true && meson_test
}

stage_sanitize() {
    build sanitize -Dtests=true -Djava=disabled -Dman=disabled -Dwerror=true \
        -Db_sanitize=address,undefined -Dc_args=-fno-sanitize-recover=all &&
        meson_test --suite unit --suite sim --suite system
}

stage_arm64() {
    scripts/cross.sh arm64 &&
        build arm64 --cross-file "$WORK/arm64.ini" -Dtests=true -Dman=disabled -Dwerror=true && meson_test
}

# 32-bit Arm stands for the architectures whose counter we do not know.
stage_generic() {
    scripts/cross.sh armhf &&
        build armhf --cross-file "$WORK/armhf.ini" -Dman=disabled -Dwerror=true &&
        BUILD=$BUILD bats --tap tests/project/generic.bats | tee -a "$results"
}

stage_fuzz() {
    scripts/fuzz.sh --short | tee -a "$results"
}

stages=("$@")
(($# > 0)) || stages=(native sanitize arm64 generic fuzz)
for stage in "${stages[@]}"; do
    declare -F "stage_$stage" >/dev/null || die "no stage is called $stage"
done

scripts/packages.sh install test
# The packages' own tools, not whichever others come first on this user's path.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH
rm -rf "$WORK/results"
mkdir -p "$WORK/results"
for stage in "${stages[@]}"; do
    results=$WORK/results/$stage.tap
    : >"$results"
    echo "== $stage"
    "stage_$stage" || grep -v '# SKIP' "$results" | grep -c '^not ok' >/dev/null ||
        echo "not ok - $stage" >>"$results"
done
scripts/totals.sh "$WORK"/results/*.tap
