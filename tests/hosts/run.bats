#!/usr/bin/env bats
# What fastclockctl run says and reports, and who fastclockctl clients lists.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

CALLER=$BUILD/tests/system/caller

# warns TEXT PROGRAM...: in one line, and runs it all the same; with --quiet, says nothing.
warns() {
    "$CTL" run "${@:2}" >out 2>said
    cat said
    [[ $(wc -l <said) == 1 && $(cat said) == *"$1"* && $(cat out) == ran ]]
    "$CTL" run --quiet "${@:2}" >out 2>said
    [[ ! -s said && $(cat out) == ran ]]
}

compile_hello() {
    echo 'int puts(const char *); int main(void) { return puts("ran") < 0; }' | gcc -xc - -o hello "$@"
}

says_nothing() {
    [[ $("$CTL" run --reads ordered "$@" 2>&1) == ran ]]
}

@test "the report counts every clock, in threads, children and new programs" {
    start_daemon
    "$CTL" run --report --json --output report sh -c "'$CALLER' 1000; '$CALLER' 500"
    json_is '.clocks | map_values(.calls) == {monotonic: 4500, realtime: 9000, boottime: 0, tai: 0, monotonic_raw: 0, other: 4500}
        and .other.fast_calls == 0' report
    json_is '.programs == 3 and .reads == "auto" and .fast_share == 0' report
}

@test "no call is lost between a parent and its child, or among thousands of threads" {
    start_daemon
    for sizes in '3000000 0 12000000' '3 2500 15012'; do
        read -r count threads realtime <<<"$sizes"
        "$CTL" run --report --json --output report "$CALLER" "$count" "$threads"
        json_is ".clocks.realtime.calls == $realtime" report
    done
}

reports_savings() {
    "$CTL" run --report --json --output report --reads plain "$CALLER" 20000
    json_is '.clocks.realtime.fast_calls == 120000 and .clocks.monotonic.fast_calls == 60000 and .fast_share == 0.75
        and .measured_in_program == false
        and (.saved_ms - .choices.plain.saves_ms | fabs) < 0.01
        and (.choices.plain.saves_ms - 0.18 * (.call_ns.libc - .call_ns.plain) | fabs) < 0.05
        and (.choices.mixed.saves_ms - 0.18 * .call_ns.libc + 0.12 * .call_ns.plain + 0.06 * .call_ns.ordered | fabs) < 0.05' report
}

@test "the report's savings are the calls times the difference in cost" {
    start_daemon
    with_no_missed_epoch reports_savings
    with_no_missed_epoch sh -c "'$CTL' run --report '$CALLER' 100 2>&1 | grep '^[*] auto  *0.0 ms   nothing'"
    json_is '.choices.ordered.gives_up | test("timed wait can end")' report
}

@test "where the kernel's calls are fast, run says that it does nothing, and which --reads would" {
    start_daemon
    compile_hello
    warns "to libc, since the kernel's own are fast here; --reads ordered" ./hello
}

@test "with no daemon it counts, and claims no saving" {
    "$CTL" run --quiet --report --json "$CALLER" 10 2>report
    json_is '.clocks.realtime.calls == 60 and .fast_share == 0 and .saved_ms == null' report
}

@test "with a report, the program's output, status and signals are its own, and nothing is left" {
    run -7 --separate-stderr "$CTL" run --report sh -c 'printenv FASTCLOCK_CALL_COUNTS; exit 7'
    [[ $output == /* && ! -e ${output%/*} ]]
    "$CTL" run --report sh -c 'echo >started; exec sleep 60' 2>said 3>&- &
    eventually test -s started
    kill $!
    wait $! || code=$?
    [[ $code == 143 ]]
    grep 'clock calls in' said
    refuses 125 'cannot write nowhere/report' "$CTL" run --quiet --report --output nowhere/report touch ran
    refuses 2 'without --report' "$CTL" run --json touch ran
    [[ ! -e ran ]]
}

@test "every call is counted, though the preload library is in LD_PRELOAD already, under any name" {
    start_daemon
    cp "$PRELOAD" other.so
    for library in "$PRELOAD" "$PWD/other.so"; do
        LD_PRELOAD=$library "$CTL" run --report --json --output report "$CALLER" 10000
        json_is '.clocks.realtime.calls == 60000' report
    done
}

reports_only_what_it_knows() {
    "$CTL" run --report --output report /usr/bin/python3 -c 'import time
end = time.monotonic() + 0.2
while time.monotonic() < end:
    time.clock_gettime(time.CLOCK_MONOTONIC_RAW)'
    grep 'An estimate of the most' report
    grep 'busy loop, gain nothing' report
    grep 'monotonic_raw .*not served' report
    lacks -e Saved -e coarse -e 'still running' <report
}

@test "a busy loop is told that it gains nothing, and the raw clock is named" {
    start_daemon
    with_no_missed_epoch reports_only_what_it_knows
}

@test "the report says what it could not see" {
    start_daemon
    compile_hello -static
    "$CTL" run --report --output report sh -c './hello; setsid sleep 60 & echo $! >pid' 3>&- >/dev/null
    kill "$(cat pid)"
    grep 'Not seen: .*still running' report
    grep 'Not seen: .*static.*raw system calls' report
    lacks 'nothing to save' <report
}

# signalled_by COMMAND...: what a program in a group of its own gets, when the command is given the pid.
signalled_by() {
    rm -f ready
    # shellcheck disable=SC2016
    setsid "$CTL" run --quiet --report --output report perl -e '
        $SIG{$_} = sub { print "$_[0]\n" } for qw(TERM ALRM RTMIN);
        open my $file, ">", "ready";
        select undef, undef, undef, 0.05 until -e "done"' >got 3>&- &
    eventually test -e ready
    "$@" $!
    sleep 0.5
    touch 'done'
    wait $!
    rm 'done'
    cat got
}

kill_group() {
    kill "$1" -- "-$2"
}

@test "with a report, each signal reaches the program once" {
    for signal in TERM ALRM RTMIN; do
        [[ $(signalled_by kill "-$signal") == "$signal" ]]
        [[ $(signalled_by kill_group "-$signal") == "$signal" ]]
    done
}

# are_in_state LETTER PID...
are_in_state() {
    for pid in "${@:2}"; do
        grep -q "^State:\s$1" "/proc/$pid/status" || return
    done
}

@test "SIGTSTP stops both the tool and the program, and SIGCONT wakes both, sent to one or to the group" {
    # The kernel discards SIGTSTP in a group with no parent in its session, so the group is made by job control.
    set -m
    # shellcheck disable=SC2016
    "$CTL" run --quiet --report --output report sh -c 'echo $$ >started; exec sleep 60' 3>&- &
    set +m
    eventually test -s started
    for target in "$!" "-$!"; do
        kill -TSTP -- "$target"
        eventually are_in_state T $! "$(cat started)"
        kill -CONT -- "$target"
        eventually are_in_state S $! "$(cat started)"
    done
    kill $!
}

@test "SIGKILL to the tool leaves no orphan and no file" {
    # shellcheck disable=SC2016
    "$CTL" run --quiet --report sh -c 'echo $$ $FASTCLOCK_CALL_COUNTS >started; exec sleep 60' 3>&- &
    eventually test -s started
    read -r pid counts <started
    kill -KILL $!
    eventually test ! -e "${counts%/*}"
    eventually sh -c "! grep -s '^State:.[RS]' /proc/$pid/status"
}

@test "an error stream that nobody reads changes no exit status, and a closed output is seen at once" {
    mkfifo pipe
    exec 7<>pipe
    exec 8>pipe 7<&-
    for options in --quiet --report; do
        "$CTL" run "$options" sh -c 'exit 7' 2>&8 || code=$?
        [[ $code == 7 ]]
    done
    "$CTL" run --quiet --report sh -c 'exec >&-; exec timeout 60 sh -c "until [ -e seen ]; do sleep 0.05; done"' |
        { cat && touch seen; }
    ((PIPESTATUS[0] == 0))
}

@test "the plain preload library has no counting in it" {
    grep -q FASTCLOCK_CALL_COUNTS "${PRELOAD/preload.so/report.so}"
    strings "$PRELOAD" | lacks FASTCLOCK_CALL_COUNTS
}

@test "run says when there is no daemon, and otherwise nothing" {
    compile_hello
    warns 'see fastclockctl status' ./hello
    start_daemon
    with_no_missed_epoch says_nothing ./hello
}

@test "a static program, on the path or behind a script" {
    start_daemon
    compile_hello -static-pie
    PATH=$PWD:$PATH warns 'linked statically' hello
    printf '#! %s -x\n' "$PWD/hello" >script
    chmod +x script
    warns 'linked statically' ./script
}

@test "a Go program, stripped" {
    printf 'package main\nimport "fmt"\nfunc main() { fmt.Println("ran") }\n' >main.go
    go build -ldflags '-s -w' -o hello main.go
    warns "Go package" ./hello
}

@test "a setuid program, only if that changes the user" {
    ((EUID == 0)) || skip 'needs root'
    [[ $(findmnt --noheadings --output OPTIONS --target .) != *nosuid* ]] || skip 'the scratch folder is nosuid'
    start_daemon
    compile_hello
    chmod u+s hello
    with_no_missed_epoch says_nothing ./hello
    chown nobody hello
    chmod u+s hello
    warns setuid ./hello
}

@test "a 32-bit program" {
    echo 'int main(void) { return 0; }' | arm-linux-gnueabihf-gcc -xc - -o hello
    run "$CTL" run ./hello
    [[ ${lines[0]} == *'32-bit program'* ]]
}

clients_are() {
    [[ $("$CTL" clients --json | jq -c '[.clients[] | [.pid, .how, .on_deleted_segment]] | sort') == "$(jq -c sort <<<"$1")" ]]
}

@test "clients lists linked and preloaded processes, and those left on a deleted segment" {
    start_daemon
    clients_are '[]'
    "$CTL" watch --interval 1h >/dev/null 3>&- &
    linked=$!
    cp "$(command -v sleep)" $'odd\033[1m\n\xff"'
    "$CTL" run ./odd* 60 3>&- &
    preloaded=$!
    eventually clients_are "[[$linked, \"linked\", false], [$preloaded, \"preloaded\", false]]"
    "$CTL" clients | grep -F 'preloaded  present  -                 odd\x1b[1m\x0a\xff"'

    rm "$FASTCLOCK_SEGMENT"
    eventually test -s "$FASTCLOCK_SEGMENT"
    clients_are "[[$linked, \"linked\", true], [$preloaded, \"preloaded\", true]]"
    "$CTL" clients | grep "$linked  linked     deleted"
}

@test "clients knows the preload library under another name, and a process in another namespace" {
    need_namespaces
    start_daemon
    cp "$PRELOAD" other.so
    unshare --user --pid --fork --kill-child env "LD_PRELOAD=$PWD/other.so" sleep 60 3>&- &
    eventually sh -c "'$CTL' clients | grep -E 'preloaded +present +(pid:.[0-9]+.|[0-9a-f]{12}) +sleep'"
}

@test "clients says when it could not see them all" {
    need_namespaces
    unshare --user --map-root-user "$CTL" clients | lacks 'as root'
    unshare --user "$CTL" clients --json | json_is '.complete == false and (.incomplete_because | test("as root"))'
    unshare --user --map-root-user --pid --fork --mount-proc "$CTL" clients | grep 'There may be more: this is a pid namespace'
}
