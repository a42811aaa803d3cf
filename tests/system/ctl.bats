#!/usr/bin/env bats
# fastclockctl.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

PROMTOOL=$SOURCE/build-dev/promtool/usr/bin/promtool

on_terminal() {
    TERM=xterm LC_ALL=C.UTF-8 script --quiet --return --command "$(printf '%q ' "$@")" /dev/null </dev/null
}

save_status() {
    "$CTL" status >said
}

@test "status exits 0 and answers at a glance when clients are fast" {
    start_daemon
    eventually save_status
    grep -E '^Clients: +fast' said
    grep -E '^Counter: +[0-9]+\.[0-9]+ MHz' said
    grep -E '^Distance: +[-+][0-9]+ ns' said
    grep -E "^Daemon: +pid $DAEMON on CPU [0-9]+, up 0d 00:" said
    with_no_missed_epoch status_is '.fast and .counter_hz > 1e6 and (.distance_ns | fabs) <= .error_bound_ns'
}

expect_slow() {
    run -1 "$CTL" --segment "$1" status
    [[ $output == *"on the kernel's clock: "*"$3"* && $output == *'To do:'* ]]
    FASTCLOCK_SEGMENT=$1 status_is ".fast == false and .reason == \"$2\" and .advice != \"\""
}

patched_copy() {
    cp "$FASTCLOCK_SEGMENT" "$1"
    printf '%s' "$3" | dd "of=$1" bs=1 "seek=$2" conv=notrunc status=none
}

@test "status exits 1 and says which fault it was" {
    expect_slow "$FASTCLOCK_SEGMENT" segment_missing missing
    start_daemon
    kill_daemon
    head -c 100 "$FASTCLOCK_SEGMENT" >short
    patched_copy foreign 0 x
    patched_copy newer 8 x
    patched_copy writable 60 x
    chmod 666 writable
    patched_copy old 16 another-boot
    mkfifo fifo
    sleep 0.2
    expect_slow short segment_short short
    expect_slow foreign segment_foreign 'not a fastclock segment'
    expect_slow newer segment_newer newer
    expect_slow writable segment_writable 'can write'
    expect_slow old daemon_silent 'another boot'
    expect_slow fifo segment_not_a_file 'not a regular file'
    expect_slow '' disabled empty
    expect_slow "$FASTCLOCK_SEGMENT" daemon_silent dead
    start_daemon --counter off
    expect_slow "$FASTCLOCK_SEGMENT" counter_off Counter=off
}

@test "wrong usage exits 2" {
    refuses 2 "unknown command 'stats'" "$CTL" stats
    refuses 2 "unrecognized option '--nope'" "$CTL" status --nope
    refuses 2 "unexpected argument 'extra'" "$CTL" status extra
    refuses 2 'status does not take --count' "$CTL" status --count 1
    refuses 2 "--interval '5' is not allowed" "$CTL" watch --interval 5
    refuses 2 'run needs a program' "$CTL" run --
    refuses 2 "--reads 'fast' is not allowed" "$CTL" run --reads fast true
    "$CTL" --help | grep metrics
    [[ $("$CTL" help) == "$("$CTL" --help)" ]]
    [[ $("$CTL" --version) == "fastclockctl $("$FASTCLOCKD" --version | cut -d ' ' -f 2)" ]]
}

@test "a path stays text, in JSON and on a terminal" {
    path=$'a"\\\n\e[31m\xff'
    [[ $("$CTL" --segment "$path" status --json | jq -j .segment) == $'a"\\\n\e[31m''\xff' ]]
    [[ $("$CTL" --segment "$path" status) == *'a"\\x0a\x1b[31m\xff' ]]
}

@test "colour is for terminals only" {
    "$CTL" status | lacks $'\e'
    [[ $(on_terminal "$CTL" status) == *$'\e[33m'* ]]
    NO_COLOR=1 on_terminal "$CTL" status | lacks $'\e'
}

@test "dump shows the header and every slot, of a live segment or a copy" {
    start_daemon
    sleep 0.1
    "$CTL" dump --json | json_is ".header.major == 1 and .report.pid == $DAEMON and (.slots | length) == 2"
    stop_daemon
    cp "$FASTCLOCK_SEGMENT" copy
    "$CTL" dump copy --json | json_is 'any(.slots[]; .state == "published" and .shift == 32 and .mult > 0)'
    "$CTL" dump copy | grep -c cycle_last | grep -x 2
    refuses 1 'cannot dump /dev/null: the segment is not a regular file' "$CTL" dump /dev/null
}

@test "check needs no daemon, covers each topic, and agrees with the daemon" {
    run -0 "$CTL" check --json
    [[ $(jq -r '[.findings[].topic] | join(" ")' <<<"$output") == 'cpu clocksource hypervisor cores io_uring ntp utc tai verdict' ]]
    [[ $output == *"$(cat /sys/devices/system/clocksource/clocksource0/current_clocksource) (available"* ]]
    "$BUILD/tests/system/deny" io_uring_setup "$CTL" check | grep -E '^note +io_uring +refused'
}

@test "status and check warn if the kernel's TAI offset was never set, and only then" {
    offset=$(python3 -c 'import time; print(round(time.clock_gettime(time.CLOCK_TAI) - time.time()))')
    status_is ".tai_offset_seconds == $offset"
    [[ $("$CTL" status | grep -c '^TAI: .*never set') == $((offset == 0)) ]]
    [[ $("$CTL" check | grep -cE '^warn +tai') == $((offset == 0)) ]]
}

@test "clocks measures every clock, and shows progress on a terminal" {
    start_daemon
    run -0 "$CTL" clocks --json
    json_is '[.clocks[].name] | contains(["CLOCK_REALTIME", "CLOCK_MONOTONIC_RAW", "CLOCK_TAI",
        "CLOCK_BOOTTIME", "CLOCK_MONOTONIC_COARSE", "fastclock ordered"])' <<<"$output"
    json_is 'all(.clocks[]; .resolution_ns > 0 and .all_cores_median_ns > 0
        and .min_ns <= .median_ns and .median_ns <= .p99_ns and .p99_ns <= .max_ns)' <<<"$output"
    [[ $(on_terminal "$CTL" clocks) == *'[1/'*'] measuring CLOCK_REALTIME'* ]]
}

@test "watch prints a line a sample when piped, with events, and a sparkline on a terminal" {
    start_daemon
    "$CTL" watch --count 3 --interval 1ms | grep -cE '^20[-0-9T:.]+Z reason=[a-z_]+ distance_ns=' | grep -x 3
    "$CTL" watch --count 2 --json | json_is --slurp 'length == 2 and all(has("distance_ns"))'
    on_terminal sh -c "stty cols 120 && '$CTL' watch --count 30 --interval 5ms" | grep -E '(▁|▂|▃|▄|▅|▆|▇|█).*fast.*UTC.*MHz'

    "$CTL" watch --interval 10ms >watched 3>&- &
    eventually test -s watched
    kill_daemon
    start_daemon
    eventually grep -q 'restarts=+1' watched
}

@test "watch fits a narrow terminal" {
    start_daemon
    for columns in 8 30 50; do
        on_terminal sh -c "stty cols $columns && '$CTL' watch --count 20 --interval 5ms" |
            sed 's/\x1b\[[0-9]*[mK]//g' | tr '\r' '\n' >drawn
        grep -q fas drawn
        (($(LC_ALL=C.UTF-8 wc -L <drawn) < columns))
    done
    grep -E 'fast +[-+][0-9]+ ns' drawn
}

fast_in_metrics() {
    "$CTL" metrics --output clock.prom && grep -x 'fastclock_fast 1' clock.prom
}

@test "metrics are valid with a daemon and without" {
    "$CTL" metrics | "$PROMTOOL" check metrics
    "$CTL" metrics | grep -x 'fastclock_fast 0'
    start_daemon
    eventually fast_in_metrics
    "$PROMTOOL" check metrics <clock.prom
    [[ $(echo clock.prom*) == clock.prom && $(stat -c %a clock.prom) == 644 ]]
    "$CTL" metrics --json | json_is '.fastclock_restarts_total == 0 and (now - .fastclock_metrics_timestamp_seconds | fabs) < 60'
    refuses 1 'cannot write none/clock.prom: its folder does not exist' "$CTL" metrics --output none/clock.prom
}

scrape() {
    python3 -c 'import http.client, sys
connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]), timeout=20)
connection.request("GET", "/metrics")
sys.stdout.buffer.write(connection.getresponse().read())' "$1"
}

@test "metrics are served over HTTP, past a client that says nothing" {
    port=$(free_ports 1)
    "$CTL" metrics --listen "$port" 3>&- &
    server=$!
    eventually scrape "$port"
    exec 7<>"/dev/tcp/127.0.0.1/$port"
    scrape "$port" | grep -x 'fastclock_daemon_up 0'
    start_daemon
    scrape "$port" >page
    grep -x 'fastclock_daemon_up 1' page
    "$PROMTOOL" check metrics <page
    refuses 1 "cannot listen on port $port" "$CTL" metrics --listen "$port"
    refuses 2 'cannot go with' "$CTL" metrics --listen "$port" --json
    kill "$server"
    wait "$server"
}

# ask_in_packets PORT PACKET...: the whole answer.
ask_in_packets() {
    exec 7<>"/dev/tcp/127.0.0.1/$1"
    for packet in "${@:2}"; do
        printf %b "$packet" >&7
        sleep 0.1
    done
    timeout 20 cat <&7
}

@test "the server takes a request in pieces, gives HEAD no body, and refuses what is not HTTP" {
    port=$(free_ports 1)
    "$CTL" metrics --listen "127.0.0.1:$port" 3>&- &
    eventually scrape "$port"
    ask_in_packets "$port" 'GET /met' 'rics HTTP/1.1\r\nHost: a' '\r\n\r\n' | grep -x 'fastclock_daemon_up 0'
    run -0 ask_in_packets "$port" 'HEAD /metrics HTTP/1.1\r\n\r\n'
    [[ $output == 'HTTP/1.1 200 '* && $output != *fastclock_* ]]
    [[ $(ask_in_packets "$port" 'hello\r\n') == 'HTTP/1.1 400 '* ]]
    run -1 bash -c ": <>/dev/tcp/127.0.0.2/$port"
    for bad in 0 65536 127.0.0.1 ::1:80 '[::1]' 127.0.0.1:http; do
        refuses 2 '[::1]:9476' "$CTL" metrics --listen "$bad"
    done
    kill $!
}

@test "the metrics server listens on one IPv6 address" {
    grep -qs '^0*1 ' /proc/net/if_inet6 || skip 'this machine has no IPv6 loopback'
    port=$(free_ports 1)
    "$CTL" metrics --listen "[::1]:$port" 3>&- &
    eventually bash -c "exec 7<>/dev/tcp/::1/$port && printf 'GET / HTTP/1.0\r\n\r\n' >&7 && grep fastclock_fast <&7"
    run ! scrape "$port"
    kill $!
}

@test "the metrics server drops a client that stops in the middle of a request, and one that sends it a byte at a time" {
    port=$(free_ports 1)
    "$CTL" metrics --listen "127.0.0.1:$port" 3>&- &
    eventually scrape "$port"
    exec 6<>"/dev/tcp/127.0.0.1/$port"
    printf GET >&6
    # shellcheck disable=SC2016
    run bash -c 'exec 7<>"/dev/tcp/127.0.0.1/$0" && for _ in {1..600}; do printf G >&7 || exit && sleep 0.05; done' "$port"
    ((status != 0))
    scrape "$port"
    timeout 20 cat <&6
    kill $!
}

@test "the metrics server answers a slow request that keeps within its limits" {
    port=$(free_ports 1)
    "$CTL" metrics --listen "127.0.0.1:$port" 3>&- &
    eventually scrape "$port"
    exec 6<>"/dev/tcp/127.0.0.1/$port"
    request=$'GET /metrics HTTP/1.0\r\nHost: here\r\n'
    for ((i = 0; i < ${#request}; i++)); do
        printf %s "${request:i:1}" >&6
        sleep 0.01
    done
    for i in {1..10}; do
        printf 'Line-%s: x\r\n' "$i" >&6
        sleep 1
    done
    printf '\r\n' >&6
    grep -x 'fastclock_daemon_up 0' <&6
    kill $!
}

@test "the metrics server outlives a lack of descriptors, says so once, and leaks none" {
    port=$(free_ports 1)
    prlimit --nofile=16 "$CTL" metrics --listen "127.0.0.1:$port" 2>said 3>&- &
    server=$!
    eventually scrape "$port"
    python3 -c 'import socket, sys, time
held = [socket.create_connection(("127.0.0.1", int(sys.argv[1]))) for _ in range(30)]
for each in held: each.send(b"G")
time.sleep(2)' "$port"
    for _ in {1..30}; do eventually scrape "$port"; done
    [[ $(<said) == 'fastclockctl: cannot accept a connection: Too many open files; trying on' ]]
    kill "$server"
}

@test "the metrics server and the recorder outlive a truncated segment" {
    port=$(free_ports 1)
    start_daemon
    "$CTL" metrics --listen "127.0.0.1:$port" 3>&- &
    server=$!
    "$CTL" record --output saved --utc-log utc 3>&- &
    recorder=$!
    for size in 0 4096; do
        eventually test -s saved
        eventually scrape "$port"
        kill -STOP "$DAEMON"
        truncate --size "$size" "$FASTCLOCK_SEGMENT"
        scrape "$port"
        sleep 1.5
        kill -CONT "$DAEMON"
        eventually status_is .fast
        rm saved
    done
    eventually test -s saved
    scrape "$port"
    kill "$server" "$recorder"
}

@test "status --alive goes by the daemon, not by whether clients are fast" {
    run -1 "$CTL" status --alive
    start_daemon --counter off
    eventually "$CTL" status --alive
    run -1 "$CTL" status
    kill -STOP "$DAEMON"
    eventually sh -c "! '$CTL' status --alive"
}

@test "with no bound on UTC, every command says unknown and none gives a figure" {
    [[ $("$CTL" status) == *'UTC:       unknown: no running fastclockd'* ]]
    status_is '.utc.state == "unknown" and .utc.width_ns == null and .utc.reason == "no_daemon"'
    "$CTL" metrics | grep -x 'fastclock_utc_max_error_seconds +Inf'
    "$CTL" metrics --json | json_is '.fastclock_utc_state == 0 and .fastclock_utc_interval_seconds == null'
    "$CTL" watch --count 1 | grep ' utc=unknown$'
    "$CTL" check | grep -E '^note +utc +unknown'
    refuses 1 'gave up after 50ms; UTC: unknown' "$CTL" wait-sync --timeout 50ms
    refuses 2 "--width '5' is not allowed" "$CTL" wait-sync --width 5
}

@test "the commands show a bound on UTC apart from the distance from the kernel, and wait-sync waits for it" {
    "$CTL" wait-sync --width 1s --timeout 20s 3>&- &
    waiter=$!
    start_synchronized_daemon
    wait "$waiter"
    with_no_missed_epoch status_is '.utc.state == "synchronized" and .utc.width_ns > 4e6
        and .utc.max_error_ns < 3e6 and .error_bound_ns < 1e6'
    "$CTL" status | grep -E '^UTC: +synchronized; this host.s time is within [0-9.]+ ms of UTC'
    "$CTL" metrics | grep -x 'fastclock_utc_state 1'
    "$CTL" watch --count 1 | grep -E ' utc=synchronized utc_max_error_ns=[0-9]{7}'
    "$CTL" watch --count 1 --json | json_is '.utc.earliest_ns < .utc.latest_ns'
    "$CTL" check | grep -E '^ok +utc +synchronized'
    refuses 1 'UTC: synchronized' "$CTL" wait-sync --width 4ms --timeout 200ms
}

@test "the example alerts fire as described, on metrics that exist" {
    "$PROMTOOL" test rules "$SOURCE/tests/system/alerts_test.yml"
    "$CTL" metrics >clock.prom
    grep -oE 'fastclock_[a-z_]+' "$SOURCE/systemd/fastclock-alerts.yml" | sort -u >used
    while read -r name; do grep -q "^$name" clock.prom; done <used
}

completions() {
    COMP_WORDS=(fastclockctl "$@") COMP_CWORD=$# COMPREPLY=()
    _fastclockctl
    echo "${COMPREPLY[*]}"
}

@test "bash completes commands, their options and their values" {
    # shellcheck source=ctl/fastclockctl.bash
    . "$SOURCE/ctl/fastclockctl.bash"
    [[ $(completions c) == 'check clocks clients convert' ]]
    [[ $(completions --segment x wat) == watch ]]
    [[ $(completions watch --i) == --interval ]]
    [[ $(completions status --i) == '' ]]
    [[ $(completions run --reads o) == ordered ]]
}
