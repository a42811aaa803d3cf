#!/usr/bin/env bash
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

run_in_build() {
    (cd "$BUILD" && FASTCLOCKD=$BUILD/daemon/fastclockd \
        FASTCLOCK_PRELOAD=$BUILD/client/preload/libfastclock-preload.so "$@")
}

bench_native() {
    local part again=()

    echo '== With the shared library'
    run_in_build tests/bench/fastclock-bench "$@"
    # The parts whose figures depend on how the library is linked.
    for part in reads coarse no-tick cold no-daemon; do
        [[ $# != 0 && " $* " != *" $part "* ]] || again+=("$part")
    done
    if ((${#again[@]} > 0)); then
        echo $'\n== With the static library'
        run_in_build tests/bench/fastclock-bench-static "${again[@]}"
    fi
    if [[ $# == 0 || " $* " == *' tail '* ]]; then
        (cd "$BUILD" && gnuplot "$SOURCE/tests/bench/latency.gnuplot")
        echo "The plot is in ${BUILD#"$SOURCE"/}/latency.svg"
    fi
}

bench_java() {
    local classes=$BUILD/jmh jars="$BUILD/bindings/java/fastclock.jar:$WORK/jars/*"

    scripts/fetch.sh jars
    quietly javac -cp "$jars" -processor org.openjdk.jmh.generators.BenchmarkProcessor \
        -d "$classes" tests/bench/ClockBench.java
    start_private_daemon --coarse-interval 1ms
    java -cp "$classes:$jars" "-Djava.library.path=$BUILD/bindings/java" bench.ClockBench
}

scripts/packages.sh install bench
build bench -Dbench=true -Djava=enabled -Dman=disabled

parts=()
for part in "$@"; do
    [[ $part == java ]] || parts+=("$part")
done
if (($# == 0 || ${#parts[@]} > 0)); then
    bench_native "${parts[@]}"
fi
if (($# == 0 || ${#parts[@]} < $#)); then
    bench_java
fi
