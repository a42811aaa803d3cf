#!/usr/bin/env bats
# Programs that know nothing of fastclock, under the preload library.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

SPY=$BUILD/tests/system/libspy.so
HERMIT=$BUILD/tests/system/hermit
AWKWARD=$BUILD/tests/system/awkward
# By default the library would leave every call to libc on this host.
export FASTCLOCK_PRELOAD_READS=ordered

# is_now SECONDS
is_now() {
    (($1 <= $(date +%s) && $1 > $(date +%s) - 60))
}

# calls_reaching_libc COMMAND...: the spy, loaded after us, counts those that we hand on.
calls_reaching_libc() {
    LD_PRELOAD=$PRELOAD:$SPY "$@" | sed -n 's/^spy saw //p' | sort -n | tail -n 1
}

is_served() {
    local calls
    calls=$(calls_reaching_libc "$@")
    [[ $calls ]] && ((calls < 30000))
}

@test "libc's contract holds for each kind of read, and with no daemon" {
    "$CTL" run "$BUILD/tests/system/preload_test"
    start_daemon
    for reads in auto mixed plain ordered; do
        "$CTL" run --reads "$reads" -- "$BUILD/tests/system/preload_test"
    done
}

@test "with ordered reads, a time from another thread is never later than the next read" {
    start_daemon
    "$CTL" run "$AWKWARD" hand-over
}

@test "by default, and under an unknown word, libc gets every call where the kernel's own are fast" {
    start_daemon
    (($(calls_reaching_libc env -u FASTCLOCK_PRELOAD_READS "$HERMIT") >= 100000))
    (($(calls_reaching_libc env FASTCLOCK_PRELOAD_READS=quick "$HERMIT") >= 100000))
}

@test "by default, calls are served with ordered reads where the kernel runs on HPET" {
    need_namespaces
    unset FASTCLOCK_PRELOAD_READS
    launch on_clocksources hpet 'tsc hpet' "$FASTCLOCKD" --config /dev/null --counter force
    with_no_missed_epoch is_served "$HERMIT"
    with_no_missed_epoch is_silent "$CTL" run "$AWKWARD" hand-over
    "$CTL" run --report --json --output report "$HERMIT"
    json_is '.reads == "auto" and .choices.auto.saves_ms == .choices.ordered.saves_ms and .fast_share > 0' report
}

@test "a program whose filter kills on openat lives, whatever the daemon does" {
    for reads in auto ordered plain; do
        start_daemon
        rm -f filtered end
        FASTCLOCK_PRELOAD_READS=$reads LD_PRELOAD=$PRELOAD "$AWKWARD" read-without-opens >filtered 3>&- &
        program=$!
        eventually test -s filtered
        kill -STOP "$DAEMON" && sleep 0.3 && kill -CONT "$DAEMON"
        rm "$FASTCLOCK_SEGMENT"
        eventually test -s "$FASTCLOCK_SEGMENT"
        stop_daemon
        sleep 0.3
        touch end
        wait "$program"
    done
    rm "$FASTCLOCK_SEGMENT" end
    (sleep 0.5 && touch end) 3>&- &
    LD_PRELOAD=$PRELOAD "$AWKWARD" read-without-opens
}

@test "both libraries need no symbol newer than glibc 2.17's" {
    for library in "$PRELOAD" "${PRELOAD/preload.so/report.so}"; do
        newest=$(nm --dynamic "$library" | grep -oP '@GLIBC_\K.*' | sort --version-sort | tail -n 1)
        [[ $newest == 2.17 ]]
    done
}

@test "reads are served from the segment, also after exec" {
    (($(calls_reaching_libc "$HERMIT") >= 100000))
    start_daemon
    with_no_missed_epoch is_served "$HERMIT"
    with_no_missed_epoch is_served sh -c "exec '$HERMIT'"
}

@test "a program that closes its descriptors and enters a chroot stays fast" {
    need_namespaces
    start_daemon
    mkdir empty
    with_no_missed_epoch is_served unshare --map-root-user "$HERMIT" empty
}

@test "date, Python and a JVM tell the time from the segment" {
    start_daemon
    is_now "$("$CTL" run -- date +%s)"
    is_now "$("$CTL" run -- python3 -c 'import time; print(int(time.time()))')"
    # The interpreter itself: a version manager's wrapper script would trip over the spy's output.
    python=$(python3 -c 'import sys; print(sys.executable)')
    with_no_missed_epoch is_served "$python" -c 'import time; [time.time() + time.monotonic() for _ in range(100000)]'

    cat >Now.java <<'END'
class Now {
    public static void main(String[] arguments) throws Exception {
        long start = System.nanoTime();
        Thread.sleep(20);
        for (int i = 0; i < 300000; i++) assert System.nanoTime() - start >= 20_000_000;
        System.out.println(System.currentTimeMillis() / 1000);
    }
}
END
    javac Now.java
    is_now "$("$CTL" run -- java -ea Now)"
    with_no_missed_epoch is_served java -ea Now
}

@test "the preload library leaves no descriptor open" {
    start_daemon
    [[ $("$CTL" run ls /proc/self/fd) == "$(ls /proc/self/fd)" ]]
    "$CTL" run grep -q "$FASTCLOCK_SEGMENT" /proc/self/maps
}

@test "the preload library works beside a program that links the library itself" {
    start_daemon
    [[ $("$CTL" run "$PROBE") == fast* ]]
}

@test "the preload library works in either order beside allocators, sanitizers and other wrappers" {
    start_daemon
    for other in "$SPY" libjemalloc.so.2 "$(gcc -print-file-name=libasan.so)"; do
        for order in "$other:$PRELOAD" "$PRELOAD:$other"; do
            run -0 timeout 60 setarch -R env ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0 "LD_PRELOAD=$order" date +%s
            is_now "${lines[0]}"
        done
    done
}

@test "libfaketime's time stands, in either order" {
    start_daemon
    faketime=$(faketime -f +0 printenv LD_PRELOAD)
    for order in "$faketime:$PRELOAD" "$PRELOAD:$faketime"; do
        [[ $(timeout 60 env FAKETIME='@2001-09-09 12:00:00' "LD_PRELOAD=$order" date +%F) == 2001-09-09 ]]
    done
}

@test "the daemon follows the kernel, not itself, when it is preloaded too" {
    start_daemon
    kill_daemon
    faketime=$(faketime -f +0 printenv LD_PRELOAD)
    launch env FAKETIME=-1d "LD_PRELOAD=$PRELOAD:$faketime" "$FASTCLOCKD" --config /dev/null
    eventually status_is .fast
    stop_daemon # killed, libfaketime would leave its files in /dev/shm
}

@test "a linked program under it measures itself against the kernel, not against us" {
    start_daemon --epoch 100ms
    cat >bound.c <<'END'
#include <fastclock.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* With the daemon stopped, moves both slots 1 ms ahead, and asks how far off they are. */
int main(int argc, char **argv)
{
    struct fastclock_status_info status;
    struct fastclock_segment *segment = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);

    clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
    if (argc != 2 || !fastclock_is_fast() || kill(segment->report.pid, SIGSTOP) != 0)
        return EXIT_FAILURE;
    for (int i = 0; i < 2; i++)
        segment->ring[i].base_ns[FASTCLOCK_MONOTONIC] += 1000000;
    fastclock_status(&status);
    kill(segment->report.pid, SIGCONT);
    printf("%lld\n", (long long)status.error_bound_ns);
    return status.source != FASTCLOCK_SOURCE_COUNTER;
}
END
    for library in "$BUILD"/client/libfastclock-client.{a,so}; do
        gcc "-I$SOURCE/include" bound.c "$library" "-Wl,-rpath,$BUILD/client" -o bound
        for _ in 1 2 3; do
            sleep 0.3 # the daemon steers the last millisecond away
            with_no_missed_epoch sh -c "'$CTL' run ./bound '$FASTCLOCK_SEGMENT' >bound_ns"
            json_is '. > 900000' bound_ns
        done
    done
}

@test "the preload library costs no locked memory for a long history" {
    start_daemon --history 10min --epoch 2ms
    # Root's capability would lift the limit.
    locked=(prlimit --memlock=8388608 setpriv --bounding-set -ipc_lock --inh-caps -ipc_lock)
    ((EUID == 0)) || locked=(prlimit --memlock=8388608)
    "${locked[@]}" "$AWKWARD" lock-memory || skip 'not even a bare program can lock its memory'
    "${locked[@]}" "$CTL" run "$AWKWARD" lock-memory
}

@test "a program that has forbidden itself the counter can fork" {
    [[ $(uname -m) == x86_64 ]] || skip 'PR_SET_TSC is x86'"'"'s'
    start_daemon
    "$CTL" run "$AWKWARD" fork-without-counter
}

@test "programs built with musl or ASan run under it, also as a script's child" {
    start_daemon
    musl-gcc -D_GNU_SOURCE "$SOURCE/tests/system/hermit.c" -o with-musl
    gcc -D_GNU_SOURCE -fsanitize=address "$SOURCE/tests/system/hermit.c" -o with-asan
    echo 'const char *__asan_default_options(void) { return "detect_leaks=0"; }' |
        gcc -D_GNU_SOURCE -fsanitize=address "$SOURCE/tests/system/hermit.c" -xc - -o with-own-options
    for program in with-musl with-asan with-own-options; do
        setarch -R "$CTL" run "./$program"
        setarch -R "$CTL" run sh -c "./$program; exit"
        setarch -R "$CTL" run --report --json --output report "./$program"
        json_is '.programs == 1' report
    done
    setarch -R "$CTL" run env ASAN_OPTIONS=detect_leaks=0 ./with-asan
}

@test "neither library looks up thread-local storage, which can allocate" {
    for library in "$PRELOAD" "${PRELOAD/preload.so/report.so}"; do
        nm --dynamic --undefined-only "$library" | lacks __tls_get_addr
    done
}

@test "a relative --segment still leads there after the program changes directory" {
    start_daemon
    cd "$DIRECTORY"
    "$CTL" --segment clock run sh -c "cd / && grep -q '$FASTCLOCK_SEGMENT' /proc/self/maps"
}

@test "run hands on arguments, the environment and the exit status" {
    # shellcheck disable=SC2016
    run -7 env LD_PRELOAD=libm.so.6 "$CTL" --segment /a/b run --quiet --reads plain sh -c \
        'echo "$1 $LD_PRELOAD $FASTCLOCK_SEGMENT $FASTCLOCK_PRELOAD_READS"; exit 7' sh --json
    [[ $output == "--json libm.so.6:$PRELOAD /a/b plain" ]]
    refuses 127 'cannot run no-such-program' "$CTL" run no-such-program
    refuses 126 'cannot run /' "$CTL" run /
}
