#!/usr/bin/env bash
# test.sh test|ci [STAGE]...: runs that task's stages, or only those named, whatever becomes of each. It
# leaves their TAP in build-dev/results/TASK/.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

task=$1
shift
folder=$WORK/results/$task

# A whole run has these lanes going at once, to keep both cores of a small machine busy. Each lane is
# a niceness and its stages. Stages that only compute give way to those that wait on real daemons.
if [[ $task == test ]]; then
    lanes=('0 daemon' '0 client' '10 unit sim')
else
    lanes=('0 tool hosts sanitize musl old-libc arm64' '2 bindings' '12 model package project' '15 fuzz generic lint')
fi

# A test that dies without a word must count as a failure too.
meson_test() {
    local status=0
    meson test -C "$BUILD" --no-rebuild --print-errorlogs --logbase "$stage" "$@" >&2 || status=$?
    jq -r '.stdout, (select(.result != "OK" and (.stdout | test("(^|\n)not ok") | not))
        | "not ok - \(.name): \(.result)")' "$BUILD/meson-logs/$stage.json" >>"$results"
    return "$status"
}

# run_suite: the Meson suite of the stage's name, on the task's own build, which its first stage makes.
run_suite() {
    { flock 9 && "build_for_$task"; } 9>"$WORK/$task.lock" && meson_test "--suite=$stage"
}

build_for_test() {
    build test -Dtests=true -Djava=disabled -Dman=disabled -Dwerror=true
}

build_for_ci() {
    scripts/fetch.sh promtool && scripts/fetch.sh jars && scripts/release.sh build &&
        build ci -Dtests=true -Dbench=true -Djava=enabled -Dman=enabled -Dwerror=true
}

stage_sanitize() {
    build sanitize -Dtests=true -Djava=disabled -Dman=disabled -Dwerror=true \
        -Db_sanitize=address,undefined -Dc_args=-fno-sanitize-recover=all &&
        meson_test --suite={unit,sim,client,daemon,tool}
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
    scripts/old-libc.sh && build run -Djava=disabled -Dman=disabled &&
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
    local stage=$1 results=$folder/$1.tap runner=stage_$1
    local TIMEFORMAT="== $stage took %0R s, and %0U + %0S s of CPU time"

    declare -F "$runner" >/dev/null || runner=run_suite
    : >"$results"
    echo "== $stage"
    time { "$runner" || grep -v '# SKIP' "$results" | grep -c '^not ok' >/dev/null ||
        echo "not ok - $stage" >>"$results"; }
}

# run_lane NICENESS STAGE...: each stage's output is shown whole, when it ends.
run_lane() {
    renice "$1" "$BASHPID" >/dev/null 2>&1 || true # refused if we are nicer than that already
    for name in "${@:2}"; do
        run_stage "$name" >"$folder/$name.log" 2>&1
        cat "$folder/$name.log"
    done
}

for name in "$@"; do
    [[ $name == [a-z]* && " ${lanes[*]} " == *" $name "* ]] || die "./dev $task has no stage called $name (see ./dev help)"
done

scripts/packages.sh install "$task"
# The packages' own tools, not whichever others come first on this user's path.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:$PATH
rm -rf "$folder"
mkdir -p "$folder"
if (($# > 0)); then
    for name in "$@"; do
        run_stage "$name"
    done
else
    echo "Running every stage. Each one's output follows when it ends, and is in build-dev/results/$task/."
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
scripts/totals.sh "$folder"/*.tap
