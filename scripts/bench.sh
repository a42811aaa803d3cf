#!/usr/bin/env bash
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

run_in_build() {
    (cd "$BUILD" && env "BUILD=$BUILD" "SOURCE=$SOURCE" "FASTCLOCKD=$BUILD/daemon/fastclockd" \
        "FASTCLOCK_PRELOAD=$BUILD/client/preload/libfastclock-preload.so" "$@")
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

bench_size() {
    local extra

    (cd "$BUILD" && write_example hello.c docs/using.md)
    cc -O2 -Iinclude "$BUILD/hello.c" "$BUILD/client/libfastclock-client.a" -Wl,--gc-sections -o "$BUILD/hello"
    cc -O2 tests/project/bare_hello.c -Wl,--gc-sections -o "$BUILD/bare-hello"
    extra=$(scripts/footprint.sh "$BUILD"/{,bare-}hello)
    echo $'\n== Code and data'
    printf '  %-58s %9d B   target 14000 %s\n' 'what the static library adds to hello.c' "$extra" \
        "$( ((extra <= 14000)) && echo met || echo MISSED)"
    size "$BUILD/client/libfastclock-client.so" | awk 'NR == 2 { printf "  %-58s %9d B\n", "the shared library", $1 + $2 }'
}

bench_java() {
    local classes=$BUILD/jmh jars="$BUILD/bindings/java/fastclock.jar:$WORK/jars/*"

    scripts/fetch.sh jars
    quietly javac -cp "$jars" -processor org.openjdk.jmh.generators.BenchmarkProcessor \
        -d "$classes" tests/bench/ClockBench.java
    java -cp "$classes:$jars" bench.ClockBench
}

bench_go() {
    (cd tests/bench/go && CGO_ENABLED=0 go run .)
}

bench_rust() {
    cargo run --quiet --release --manifest-path tests/bench/rust/Cargo.toml -- "$@"
}

bench_python() {
    if [[ ! ${installed:-} ]]; then
        scripts/bindings.sh "$BUILD" python
        quietly "$WORK/venv/bin/pip" install --force-reinstall "$BUILD"/fastclock-*.whl
        installed=yes
    fi
    "$WORK/venv/bin/python" tests/bench/python.py
}

bench_recipes() (
    printf '\n== The recipes for logging and tracing\n'
    rm -rf "$BUILD/recipes"
    for language in cpp go java rust python; do
        if [[ $language != cpp ]] || command -v micromamba >/dev/null; then
            scripts/recipes.sh "$BUILD" "$BUILD/recipes" "$language"
        else
            echo '  Those for C and C++ need micromamba, to fetch their libraries.'
        fi
    done
    start_private_daemon
    python3 -B tests/bench/programs/recipes.py "$BUILD/recipes"
)

scripts/packages.sh install bench
build bench -Dbench=true -Djava=enabled -Dman=disabled

parts=() languages=() programs='' size='' recipes=''
for part in "$@"; do
    [[ $part == size ]] && size=yes && continue
    [[ $part == recipes ]] && recipes=yes && continue
    [[ $part == programs ]] && programs=yes && continue
    if [[ $part =~ ^(go|rust|python|java)$ ]]; then languages+=("$part"); else parts+=("$part"); fi
done
(($# > 0)) || languages=(go rust python java) programs=yes size=yes recipes=yes
[[ ! $size ]] || bench_size
if (($# == 0 || ${#parts[@]} > 0)); then
    bench_native "${parts[@]}"
fi
if [[ $programs ]]; then
    printf '\n== Whole programs, on %s\n' "$(grep -m 3 -E '^(cpu family|model)' /proc/cpuinfo | xargs)"
    (start_private_daemon && scripts/bench-programs.sh "$BUILD")
fi
[[ ! $recipes ]] || bench_recipes
((${#languages[@]} == 0)) || start_private_daemon --coarse-interval 1ms
for language in "${languages[@]}"; do
    printf '\n== %s, with CoarseInterval=1ms\n' "$language"
    "bench_$language"
    printf '\n== %s, with no daemon\n' "$language"
    FASTCLOCK_SEGMENT=/nonexistent "bench_$language"
    if [[ $language == rust ]]; then
        printf '\n== rust, embedded\n'
        FASTCLOCK_SEGMENT=/nonexistent bench_rust embedded
    fi
done
