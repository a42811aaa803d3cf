#!/usr/bin/env bats
# The public headers under each compiler, the code that they make, and what the library exports.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

STRICT=(-O2 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Wcast-qual -Werror "-I$SOURCE/include")

@test "the header compiles without warnings as C11 and C17" {
    echo '#include <fastclock/format.h>
        int main(void) { return fastclock_realtime_ns() < 0; }' >user.c
    for compiler in gcc clang aarch64-linux-gnu-gcc arm-linux-gnueabihf-gcc; do
        for standard in c11 c17; do
            "$compiler" "-std=$standard" "${STRICT[@]}" -c user.c
        done
    done
}

@test "both headers compile without warnings as C++11 and C++20" {
    for compiler in g++ clang++ aarch64-linux-gnu-g++; do
        for standard in c++11 c++20; do
            "$compiler" "-std=$standard" "${STRICT[@]}" -Wold-style-cast -Wzero-as-null-pointer-constant \
                -c "$SOURCE/tests/system/chrono_test.cpp"
        done
    done
}

@test "the version's macros serve in #if, and give the project's version" {
    version=$(meson introspect --projectinfo "$BUILD" | jq -r .version)
    IFS=. read -r major minor patch <<<"$version"
    gcc "${STRICT[@]}" -xc - -o version <<END
#include <fastclock.h>
#include <stdio.h>
#if FASTCLOCK_VERSION_MAJOR == $major && FASTCLOCK_VERSION_MINOR == $minor && FASTCLOCK_VERSION_PATCH == $patch
int main(void) { return puts(FASTCLOCK_VERSION) < 0; }
#endif
END
    [[ $(./version) == "$version" ]]
}

@test "the fast path has no call, no lock and no loop" {
    for call in realtime_ns monotonic_ns tai_ns boottime_ns realtime_ordered_ns monotonic_ordered_ns \
        realtime_coarse_ns monotonic_coarse_ns ticks_ordered tai_ordered_ns boottime_ordered_ns \
        monotonic_plain_ns boottime_plain_ns; do
        echo "int64_t read_$call(void) { return fastclock_$call(); }"
    done >reads.c
    echo 'void read_span(void *span) { fastclock_span_start(span); }
        int64_t read_elapsed(void *span) { return fastclock_span_elapsed_ns(span); }
        int64_t read_lap(void *span) { return fastclock_span_lap(span); }
        int64_t read_snapshot(void *snapshot) { return fastclock_snapshot_realtime_ns(snapshot); }
        int read_true_time(void *interval) { return fastclock_true_time(interval); }' >>reads.c
    for compiler in gcc clang aarch64-linux-gnu-gcc; do
        # gcc would make one of two equal functions a jump to the other.
        flags=(-O2)
        [[ $compiler == clang ]] || flags+=(-fno-ipa-icf)
        "$compiler" "${flags[@]}" "-I$SOURCE/include" -include fastclock.h -c reads.c
        "$("$compiler" -print-prog-name=objdump)" -dr --no-show-raw-insn reads.o |
            python3 "$BATS_TEST_DIRNAME/fast_path.py" 18
    done
}

@test "an ordered read on arm64 has the barriers of the kernel's own" {
    echo 'int64_t read_ordered(void) { return fastclock_monotonic_ordered_ns(); }' |
        aarch64-linux-gnu-gcc -O2 "-I$SOURCE/include" -include fastclock.h -xc -c - -o read.o
    [[ $(aarch64-linux-gnu-objdump -d --no-show-raw-insn read.o | cut -f 2 | xargs) == *' dmb isb mrs eor add ldr dmb '* ]]
}

@test "a wall clock is plain and a duration is ordered, unless the call's name says otherwise" {
    for pair in {realtime,tai,monotonic_plain,boottime_plain}_ns\(\):0 'snapshot_realtime_ns(p):0' \
        {monotonic,boottime,{realtime,tai,monotonic,boottime}_ordered}_ns\(\):1 'ticks():1' \
        {span_start,span_elapsed_ns,span_lap,snapshot_monotonic_ns}\(p\):1; do
        echo "void f(void *p) { fastclock_${pair%:*}; }" |
            aarch64-linux-gnu-gcc -O2 "-I$SOURCE/include" -include fastclock.h -xc -S - -o read.s
        [[ $(grep -c isb read.s) == "${pair#*:}" ]]
    done
}

@test "C++'s ordered clocks have the barrier, and its plain one has none" {
    for pair in ordered_system_clock:1 steady_clock:1 system_clock:0; do
        echo "auto now() { return fastclock::${pair%:*}::now(); }" |
            aarch64-linux-gnu-g++ -O2 "-I$SOURCE/include" -include fastclock.hpp -xc++ -S - -o now.s
        [[ $(grep -c isb now.s) == "${pair#*:}" ]]
    done
}

@test "the check on the fast path finds a call, a lock and a loop" {
    for body in 'return slow() + 1;' 'return __atomic_fetch_add(word, 1, 5);' 'while (*word & 1); return *word;'; do
        echo "long slow(void); long read_bad(volatile long *word) { $body }" | gcc -O2 -xc -c - -o bad.o
        objdump -dr --no-show-raw-insn bad.o >listing
        run -1 python3 "$BATS_TEST_DIRNAME/fast_path.py" 1 <listing
        [[ $output == read_bad:* ]]
    done
}

symbols_of() {
    nm --dynamic --defined-only --format=just-symbols "$1" | grep -v '^FASTCLOCK_' | sed 's/@.*//' | LC_ALL=C sort
}

@test "every public call is a versioned symbol, nothing else is, and only libc is needed" {
    library=$BUILD/client/libfastclock-client.so
    cat "$SOURCE"/include/fastclock{.h,/*.h} |
        grep -zoP '(?m)^(extern )?FASTCLOCK_(INLINE|EXPORT) [^(;]*?\Kfastclock_[a-z0-9_]+(?=[(;]|\s+__attribute__)' |
        tr '\0' '\n' | LC_ALL=C sort >declared
    symbols_of "$library" | diff declared -
    [[ $(nm --dynamic "$library" | grep -c '@@FASTCLOCK_1') == "$(wc -l <declared)" ]]
    [[ $(readelf --dynamic "$library" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p') == libc.so.6 ]]

    nm --extern-only --defined-only --format=just-symbols "${library%.so}.a" >static
    lacks -vE '^(fastclock_|$)|:$' <static
    [[ $(symbols_of "$PRELOAD" | xargs) == '__asan_default_options clock_gettime fastclock_preload_beneath gettimeofday timespec_get' ]]
}

@test "the manual gives the prototype of every call that is for programs, as the headers have it" {
    # shellcheck disable=SC2016
    sed -n '/^```$/,/^```$/{/^```$/!p}' "$SOURCE/docs/man/fastclock.3.scd" >prototypes.c
    gcc "${STRICT[@]}" -fsyntax-only prototypes.c
    { symbols_of "$BUILD/client/libfastclock-client.so" && printf '%s\n' fastclock_embed fastclock_is_embedded; } |
        grep -vE '^fastclock_((missed|slow|process)_|embedding)' | LC_ALL=C sort >calls
    grep -oP 'fastclock_\w+(?=\()' prototypes.c | LC_ALL=C sort | diff calls -
}
