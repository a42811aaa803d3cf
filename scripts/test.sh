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
    scripts/fetch.sh promtool && scripts/fetch.sh jars && scripts/release.sh build &&
        build test -Dtests=true -Dbench=true -Djava=enabled -Dman=enabled -Dwerror=true && meson_test
}

stage_sanitize() {
    build sanitize -Dtests=true -Djava=disabled -Dman=disabled -Dwerror=true \
        -Db_sanitize=address,undefined -Dc_args=-fno-sanitize-recover=all &&
        meson_test --suite unit --suite sim --suite system
}

# run_bats NAME: one of the files in tests/project that a stage runs on its own build.
run_bats() {
    BUILD=$BUILD bats --tap --print-output-on-failure "tests/project/$1.bats" | tee -a "$results"
}

# As in an Alpine container: the client and the preload library, against the host's daemon.
stage_musl() {
    local headers=$WORK/kernel-headers
    mkdir -p "$headers"
    ln -sft "$headers" /usr/include/{linux,asm-generic} "/usr/include/$(gcc -dumpmachine)/asm"
    build run -Djava=disabled -Dman=disabled &&
        CC=musl-gcc build musl -Dprograms=false -Dtests=true -Djava=disabled -Dwerror=true \
            "-Dc_args=-idirafter $headers" "-Dtest_daemon=$WORK/run/daemon/fastclockd" &&
        meson_test && run_bats musl
}

stage_old-libc() {
    if ! command -v micromamba >/dev/null; then
        echo 'ok - old-libc # SKIP needs micromamba, to fetch glibc 2.28' | tee -a "$results"
        return
    fi
    scripts/old-libc.sh &&
        build old-libc --native-file "$WORK/old-libc.ini" -Djava=disabled -Dman=disabled -Dwerror=true &&
        run_bats old-libc
}

stage_arm64() {
    scripts/cross.sh arm64 &&
        build arm64 --cross-file "$WORK/arm64.ini" -Dtests=true -Dman=disabled -Dwerror=true \
            "-Dtest_daemon=$WORK/arm64-fastclockd" && meson_test
}

# 32-bit Arm stands for the architectures whose counter we do not know.
stage_generic() {
    scripts/cross.sh armhf &&
        build armhf --cross-file "$WORK/armhf.ini" -Dman=disabled -Dwerror=true &&
        run_bats generic
}

stage_fuzz() {
    scripts/fuzz.sh --short | tee -a "$results"
}

run_stages() {
    for stage in "$@"; do
        results=$WORK/results/$stage.tap
        : >"$results"
        echo "== $stage"
        "stage_$stage" || grep -v '# SKIP' "$results" | grep -c '^not ok' >/dev/null ||
            echo "not ok - $stage" >>"$results"
        echo "== $stage ended after $SECONDS s"
    done
}

stages=("$@")
(($# > 0)) || stages=(native sanitize musl old-libc arm64 generic fuzz)
for stage in "${stages[@]}"; do
    declare -F "stage_$stage" >/dev/null || die "no stage is called $stage"
done

scripts/packages.sh install test
# The packages' own tools, not whichever others come first on this user's path.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH
rm -rf "$WORK/results"
mkdir -p "$WORK/results"
if [[ ${stages[0]} == native ]]; then
    # It is as long as the others together, and mostly keeps only one core busy.
    run_stages "${stages[@]:1}" >"$WORK/other-stages.log" 2>&1 &
    run_stages native
    wait $!
    cat "$WORK/other-stages.log"
else
    run_stages "${stages[@]}"
fi
scripts/totals.sh "$WORK"/results/*.tap
