# shellcheck shell=bash disable=SC2034
# For the bats files: a private segment, a daemon on it, and readers that stay alive through a test.

bats_require_minimum_version 1.5.0

FASTCLOCKD=$BUILD/daemon/fastclockd
CTL=$BUILD/ctl/fastclockctl
PRELOAD=$BUILD/client/preload/libfastclock-preload.so
PROBE=$BUILD/tests/system/probe
READERS=$BUILD/tests/readers

# No test asks this machine's own time daemon.
export FASTCLOCK_CHRONY_PORT=0 FASTCLOCK_FIND_PTP=0 DBUS_SYSTEM_BUS_ADDRESS=unix:path=/nonexistent

setup() {
    DIRECTORY=$(mktemp -d /dev/shm/fastclock.XXXXXX)
    chmod 755 "$DIRECTORY"
    export FASTCLOCK_SEGMENT=$DIRECTORY/clock
    LOG=$BATS_TEST_TMPDIR/log
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    local pid
    for pid in $(jobs -p); do
        kill -KILL "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
    [[ ! -f $LOG ]] || cat "$LOG"
    chmod -R u+w "$DIRECTORY"
    rm -rf "$DIRECTORY"
}

# eventually COMMAND...: waits for a state to come about. It is not for a count or a measurement,
# which one lucky try would pass. Only COMMAND's last step counts, since bash ignores errors here.
eventually() {
    local deadline=$((SECONDS + ${PATIENCE_S:-20}))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || { "$@"; return; }
        sleep 0.02
    done
}

# launch COMMAND...: starts a daemon, however it is wrapped, and waits until it is ready.
launch() {
    : >"$LOG"
    "$@" 2>>"$LOG" 3>&- &
    DAEMON=$!
    eventually logged 'ready:'
}

start_daemon() {
    launch "$FASTCLOCKD" --config /dev/null "$@"
}

# stop_daemon [SIGNAL]: returns its exit status.
stop_daemon() {
    kill "-${1:-TERM}" "$DAEMON"
    wait "$DAEMON" 2>/dev/null
}

kill_daemon() {
    stop_daemon KILL || (($? == 137))
}

logged() {
    grep -qF -- "$1" "$LOG"
}

# json_is [JQ-OPTION]... CONDITION [FILE]: there is one JSON value, and the condition is true of it.
# jq's own exit status cannot serve, since in jq 1.6 it is 0 when there is no input at all.
json_is() {
    [[ $(jq "$@") == true ]]
}

# status_is JQ-CONDITION
status_is() {
    json_is "$1" <<<"$("$CTL" status --json)"
}

# lacks [GREP-OPTION]... PATTERN: the input has something in it, and no line of it matches.
lacks() {
    local text code=0
    text=$(tr -d '\0')
    grep "$@" <<<"$text" || code=$?
    [[ $text && $code == 1 ]]
}

# is_silent COMMAND...: it succeeds, and prints nothing.
is_silent() {
    local said code=0
    said=$("$@" 2>&1) || code=$?
    echo "$said"
    [[ ! $said && $code == 0 ]]
}

missed_epochs() {
    "$CTL" dump --json | jq .report.missed_epochs
}

# with_no_missed_epoch COMMAND...: for an assertion that needs the fast path throughout. A failure
# stands, unless the daemon itself reports a missed epoch, which a busy machine can cause.
with_no_missed_epoch() {
    local before
    for _ in {1..5}; do
        before=$(missed_epochs)
        eventually status_is .fast
        # In the background, where an error in any step of COMMAND still counts.
        "$@" &
        wait $! && return
        eventually status_is .fast
        (($(missed_epochs) > before)) || break
    done
    return 1
}

# refuses STATUS TEXT COMMAND...: with one line, which holds TEXT.
refuses() {
    local said code=0
    said=$(timeout -s KILL 20 "${@:3}" 2>&1) || code=$?
    echo "exit $code: $said"
    [[ $code == "$1" && $said == *"$2"* && $said != *$'\n'* ]]
}

# open_readers COMMAND...: a program that answers each line of input, as tests/support/readers.c does.
open_readers() {
    mkfifo questions answers
    "$@" <questions >answers 3>&- &
    READERS_PID=$!
    exec 8>questions 9<answers
}

readers_are() {
    local answer
    echo >&8
    read -r -t 60 answer <&9
    [[ $answer == "$1" ]]
}

# Fails if time ever went back for them.
close_readers() {
    # A daemon started meanwhile holds the pipe open too, so the end is a word, not the pipe's.
    echo end >&8
    cat <&9
    wait "$READERS_PID"
}

# free_ports COUNT
free_ports() {
    python3 -c 'import socket, sys
print(*(each.getsockname()[1] for each in [socket.create_server(("127.0.0.1", 0)) for _ in range(int(sys.argv[1]))]))' "$1"
}

need_namespaces() {
    unshare --user --map-root-user --mount --pid --time --fork true 2>/dev/null ||
        skip 'this machine forbids user namespaces'
}

need_counter_clocksource() {
    grep -qxE 'tsc|arch_sys_counter' /sys/devices/system/clocksource/clocksource0/current_clocksource ||
        skip 'the kernel does not run on the counter'
}

affinity() {
    sed -n 's/^Cpus_allowed_list:\s*//p' "/proc/$1/status"
}

need_two_cpus() {
    [[ $(affinity self) == 0-* ]] || skip 'needs CPUs 0 and 1'
}

# The kernel counts the tasks that it takes to be waiting for I/O. Others' real waits come and go.
nothing_waits_for_io() {
    local clear=0
    for _ in {1..20}; do
        grep -qx 'procs_blocked 0' /proc/stat && ((++clear))
        sleep 0.01
    done
    ((clear >= 15))
}

# example NAME PAGE: writes out the code block that follows <!-- example: NAME -->.
example() {
    sed -n "/^<!-- example: $1 -->/,/^\`\`\`\$/p" "$SOURCE/$2" | sed '1,2d;$d' >"$1"
    [[ -s $1 ]]
}

# The output holds a time in nanoseconds, within a minute of now.
tells_the_time() {
    local ns
    ns=$("$@" | grep -oE '[0-9]{19}' | sed -n 1p)
    ((ns <= $(date +%s%N) && ns > $(date +%s%N) - 60000000000))
}

# is_tiny PROGRAM [BARE-PROGRAM]: it has at most 14 KB more code and data than one with no clock.
is_tiny() {
    [[ ${2:-} ]] || cc -O2 "$SOURCE/tests/project/bare_hello.c" -Wl,--gc-sections -o bare-hello
    "$SOURCE/scripts/footprint.sh" "$1" "${2:-bare-hello}" | tee /dev/stderr | json_is '. > 4000 and . <= 14000'
}

# make_upstream FOLDER: a git repository of the working tree, to install from.
make_upstream() {
    bash -c '. "$0/scripts/common.sh" && copy_source "$1"' "$SOURCE" "$(realpath "$1")"
    git -C "$1" init --quiet --initial-branch main
    git -C "$1" add .
    git -C "$1" -c user.name=test -c user.email=test@localhost commit --quiet --message copy
}

# A daemon that believes a time daemon to have the clock within 2 ms of UTC.
start_synchronized_daemon() {
    launch env ASAN_OPTIONS=verify_asan_link_order=0 "LD_PRELOAD=$BUILD/tests/libfake_time_daemon.so" \
        "$FASTCLOCKD" --config /dev/null --guest-pauses never "$@"
}

# on_clocksources CURRENT AVAILABLE COMMAND...: the files may be written again while it runs.
on_clocksources() {
    mkdir -p sources
    echo "$1" >sources/current_clocksource
    echo "$2" >sources/available_clocksource
    # shellcheck disable=SC2016
    exec unshare --map-root-user --mount sh -c \
        'mount --bind sources /sys/devices/system/clocksource/clocksource0 && exec "$@"' - "${@:3}"
}
