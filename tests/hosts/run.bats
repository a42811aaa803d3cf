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
    [[ $("$CTL" run "$@" 2>&1) == ran ]]
}

@test "the report counts every clock, in threads, children and new programs" {
    start_daemon
    "$CTL" run --report --json --output report sh -c "'$CALLER' 1000; '$CALLER' 500"
    json_is '.clocks | map_values(.calls) == {monotonic: 4500, realtime: 9000, boottime: 0, tai: 0, other: 4500}
        and .other.fast_calls == 0' report
    json_is '.programs == 3 and .reads == "ordered"' report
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

@test "its savings are the calls times the difference in cost" {
    start_daemon
    with_no_missed_epoch reports_savings
    with_no_missed_epoch sh -c "'$CTL' run --report '$CALLER' 100 2>&1 | grep '^[*] ordered .* nothing'"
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

@test "the plain preload library has no counting in it" {
    grep -q FASTCLOCK_CALL_COUNTS "${PRELOAD/preload.so/report.so}"
    strings "$PRELOAD" | lacks FASTCLOCK_CALL_COUNTS
}

@test "it says when there is no daemon, and otherwise nothing" {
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
    "$CTL" clients | grep -F 'preloaded  present  odd\x1b[1m\x0a\xff"'

    rm "$FASTCLOCK_SEGMENT"
    eventually test -s "$FASTCLOCK_SEGMENT"
    clients_are "[[$linked, \"linked\", true], [$preloaded, \"preloaded\", true]]"
    "$CTL" clients | grep "$linked  linked     deleted"
}

@test "clients says when it could not see them all" {
    need_namespaces
    unshare --user "$CTL" clients --json | json_is '.complete == false and (.incomplete_because | test("as root"))'
    unshare --user --map-root-user --pid --fork --mount-proc "$CTL" clients | grep 'There may be more: this is a pid namespace'
}
