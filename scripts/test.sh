#!/usr/bin/env bash
# test.sh [STAGE]...: runs those stages or all, whatever becomes of each, and leaves their TAP in
# build-dev/results/.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

# A whole run has these lanes going at once, to keep both cores of a small machine busy. Each lane is
# a niceness and its stages. Stages that only compute give way to those that wait on real daemons.
lanes=(
    '0 native sanitize musl old-libc arm64'
    '2 bindings'
    '12 model package project'
    '15 fuzz generic lint'
)

# A test that dies without a word must count as a failure too.
meson_test() {
    local status=0
    meson test -C "$BUILD" --no-rebuild --print-errorlogs --logbase "$stage" "$@" >&2 || status=$?
    jq -r '.stdout, (select(.result != "OK" and (.stdout | test("(^|\n)not ok") | not))
        | "not ok - \(.name): \(.result)")' "$BUILD/meson-logs/$stage.json" >>"$results"
    return "$status"
}

# native_suites SUITE...: on the build that several stages share, which the first of them makes.
native_suites() {
    {
        flock 9 && scripts/fetch.sh promtool && scripts/fetch.sh jars && scripts/release.sh build &&
            build test -Dtests=true -Dbench=true -Djava=enabled -Dman=enabled -Dwerror=true
    } 9>"$WORK/test.lock" && meson_test "${@/#/--suite=}"
}

stage_native() { native_suites unit sim system hosts; }
stage_bindings() { native_suites bindings; }
stage_project() { native_suites project; }
stage_package() { native_suites package; }
stage_model() { native_suites model; }
stage_lint() { native_suites lint; }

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
            -Ddebug=false "-Dc_args=-idirafter $headers" "-Dtest_daemon=$WORK/run/daemon/fastclockd" &&
        meson_test && run_bats musl
}

stage_old-libc() {
    if ! command -v micromamba >/dev/null; then
        echo 'ok - old-libc # SKIP needs micromamba, to fetch glibc 2.28' | tee -a "$results"
        return
    fi
    scripts/old-libc.sh &&
        build old-libc --native-file "$WORK/old-libc.ini" -Ddebug=false -Djava=disabled -Dman=disabled -Dwerror=true &&
        run_bats old-libc
}

stage_arm64() {
    build_arm64 && meson_test
}

# 32-bit Arm stands for the architectures whose counter we do not know.
stage_generic() {
    scripts/cross.sh armhf &&
        build armhf --cross-file "$WORK/armhf.ini" -Ddebug=false -Dman=disabled -Dwerror=true &&
        run_bats generic
}

stage_fuzz() {
    scripts/fuzz.sh --short | tee -a "$results"
}

run_stage() {
    local stage=$1 results=$WORK/results/$1.tap
    local TIMEFORMAT="== $stage took %0R s, and %0U + %0S s of CPU time"

    : >"$results"
    echo "== $stage"
    time { "stage_$stage" || grep -v '# SKIP' "$results" | grep -c '^not ok' >/dev/null ||
        echo "not ok - $stage" >>"$results"; }
}

# run_lane NICENESS STAGE...: each stage's output is shown whole, when it ends.
run_lane() {
    renice "$1" "$BASHPID" >/dev/null 2>&1 || true # refused if we are nicer than that already
    for name in "${@:2}"; do
        run_stage "$name" >"$WORK/results/$name.log" 2>&1
        cat "$WORK/results/$name.log"
    done
}

for name in "$@"; do
    declare -F "stage_$name" >/dev/null || die "no stage is called $name"
done

scripts/packages.sh install test
# The packages' own tools, not whichever others come first on this user's path.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH
rm -rf "$WORK/results"
mkdir -p "$WORK/results"
if (($# > 0)); then
    for name in "$@"; do
        run_stage "$name"
    done
else
    echo "Running every stage. Each one's output follows when it ends, and is in build-dev/results/."
    # Without job control, the lanes and all that they test would start with SIGINT ignored.
    set -m
    trap 'for lane in $(jobs -pr); do kill -- "-$lane"; done' EXIT
    for lane in "${lanes[@]}"; do
        read -ra words <<<"$lane"
        run_lane "${words[@]}" </dev/null &
    done
    set +m
    wait
fi
scripts/totals.sh "$WORK"/results/*.tap
