#!/usr/bin/env bats
# fastclockd on hosts, and under parents, that make its life hard.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

DENY=$BUILD/tests/system/deny

is_fast_with() {
    eventually status_is ".fast and .daemon.pid == $1"
}

@test "an idle daemon waits on io_uring, and not for I/O" {
    start_daemon
    eventually status_is '.fast and .daemon.waits_with == "io_uring"'
    eventually nothing_waits_for_io
}

@test "the daemon runs on the CPU that it is told to, whatever affinity it inherits" {
    need_two_cpus
    launch taskset -c 0 "$FASTCLOCKD" --config /dev/null --cpu 1
    [[ $(affinity "$DAEMON") == 1 ]]
}

@test "over 1,024 CPUs, many of them busy: it pins itself, and feeds the watchdog while it compares" {
    need_two_cpus
    ASAN_OPTIONS=verify_asan_link_order=0 python3 "$SOURCE/tests/system/notify.py" "$FASTCLOCK_SEGMENT" 4 \
        env "LD_PRELOAD=$BUILD/tests/system/libbusy_cores.so" "$FASTCLOCKD" --cpu 1499 2>"$LOG"
    logged 'from CPU 1499'
    logged '201 CPUs were too busy'
}

@test "with its standard descriptors closed it runs, and logs nothing into the segment" {
    start_daemon
    stop_daemon
    for closed in '2>&-' '>&- 2>&-' '<&- >&- 2>&-'; do
        sh -c "exec '$FASTCLOCKD' --config /dev/null $closed" 3>&- &
        DAEMON=$!
        is_fast_with "$DAEMON"
        stop_daemon
        cat "$FASTCLOCK_SEGMENT" "$FASTCLOCK_SEGMENT.lock" | lacks -a 'fastclockd:'
    done
}

@test "inherited signals, timers, priority and soft limits do not stop it" {
    launch python3 -c 'if True:
        import ctypes, os, resource, signal, sys
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        ctypes.CDLL(None).prctl(29, 1_000_000_000)  # PR_SET_TIMERSLACK
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        for limit, soft in (resource.RLIMIT_FSIZE, 4096), (resource.RLIMIT_NOFILE, 5), (resource.RLIMIT_CPU, 50):
            resource.setrlimit(limit, (soft, resource.getrlimit(limit)[1]))
        signal.setitimer(signal.ITIMER_REAL, 0.7, 0.01)
        os.execv(sys.argv[1], sys.argv[1:])' "$FASTCLOCKD" --config /dev/null
    sleep 1
    is_fast_with "$DAEMON"
    grep -E 'Max cpu time +unlimited' "/proc/$DAEMON/limits"
    chrt -p "$DAEMON" | lacks BATCH
    stop_daemon
}

@test "a hard limit that it cannot live with gets an error that names it" {
    refuses 1 'raise ulimit -f' prlimit --fsize=4096 "$FASTCLOCKD" --config /dev/null
}

# The log's queue holds a few hundred lines.
reload_until() {
    for _ in {1..20}; do
        kill -HUP "$DAEMON"
        sleep 0.002
    done
    status_is "$1"
}

# The log is a full pipe that nobody reads yet.
start_with_stuck_log() {
    mkfifo pipe
    exec 7<>pipe
    dd if=/dev/zero of=pipe oflag=nonblock bs=4k 2>/dev/null || true
    "$FASTCLOCKD" --config /dev/null --coarse-interval 1ms 2>pipe 3>&- 7>&- &
    DAEMON=$!
    is_fast_with "$DAEMON"
}

@test "a log that nobody reads costs lines, which are counted, and nothing else" {
    start_with_stuck_log
    PATIENCE_S=120 eventually reload_until '.fast and .events.dropped_log_lines > 0'
    "$CTL" status | grep -E '^Log: +[0-9]+ lines dropped'
    cat pipe >"$LOG" 3>&- &
    eventually grep -aE 'dropped [0-9]+ lines' "$LOG"
}

@test "a log that nobody reads does not keep the daemon from stopping" {
    start_with_stuck_log
    stop_daemon
    status_is '.daemon.pid == 0'
}

@test "a configuration file that blocks holds up the reload, and not the clock" {
    : >a.conf
    launch "$FASTCLOCKD" --config a.conf
    rm a.conf
    mkfifo a.conf
    exec 7<>a.conf
    kill -HUP "$DAEMON"
    sleep 0.5
    is_fast_with "$DAEMON"
    stop_daemon
}

@test "where the kernel would not free the coarse line, it does not tick, and says why" {
    launch "$DENY" set_robust_list "$FASTCLOCKD" --config /dev/null --coarse-interval 1ms
    is_fast_with "$DAEMON"
    logged 'not ticking: set_robust_list is refused'
    "$CTL" dump --json | json_is '.coarse.owner == 0 and .coarse.time_ns.monotonic == 0'
}

@test "the daemon registers rseq where libc has not, and says so where the kernel refuses" {
    GLIBC_TUNABLES=glibc.pthread.rseq=0 start_daemon
    run ! logged rseq
    stop_daemon
    launch "$DENY" rseq "$FASTCLOCKD" --config /dev/null
    logged 'rseq is refused'
}

@test "with the lock's file deleted there is still one writer, and the lock comes back" {
    start_daemon
    inode=$(stat -c %i "$FASTCLOCK_SEGMENT")
    rm "$FASTCLOCK_SEGMENT.lock"
    refuses 1 'another fastclockd is publishing' "$FASTCLOCKD" --config /dev/null
    eventually sh -c "! flock --nonblock '$FASTCLOCK_SEGMENT.lock' true"
    is_fast_with "$DAEMON"
    status_is '.events.restarts == 0'
    [[ $(stat -c %i "$FASTCLOCK_SEGMENT") == "$inode" ]]
}

@test "a reader's lock on the segment does not stop it" {
    start_daemon
    stop_daemon
    python3 -c 'import fcntl, sys, time; file = open(sys.argv[1]); fcntl.lockf(file, fcntl.LOCK_SH)
open("locked", "w"); time.sleep(100)' "$FASTCLOCK_SEGMENT" 3>&- &
    eventually test -e locked
    start_daemon
    is_fast_with "$DAEMON"
}

@test "while its directory cannot be made it keeps trying" {
    mkdir "$DIRECTORY/parent"
    FASTCLOCK_SEGMENT=$DIRECTORY/parent/run/clock
    start_daemon
    rm -r "$DIRECTORY/parent"
    eventually logged 'cannot create the directory'
    mkdir "$DIRECTORY/parent"
    is_fast_with "$DAEMON"
}

@test "the daemon gives way to a daemon that has made the directory anew" {
    FASTCLOCK_SEGMENT=$DIRECTORY/run/clock
    start_daemon
    first=$DAEMON
    kill -STOP "$first"
    rm -r "$DIRECTORY/run"
    start_daemon
    kill -CONT "$first"
    wait "$first" || code=$?
    ((code == 1))
    is_fast_with "$DAEMON"
}

@test "check and the daemon both leave a counter that the kernel has dropped, or lists last" {
    need_namespaces
    for available in hpet 'hpet acpi_pm refined-jiffies jiffies tsc'; do
        run -1 on_clocksources hpet "$available" "$CTL" check
        [[ $output == *'not fit'*unstable* ]]
        launch on_clocksources hpet "$available" "$FASTCLOCKD" --config /dev/null
        status_is '.reason == "counter_unfit" and .daemon.verdict == "unstable"'
        stop_daemon
    done
}

@test "on kvm-clock the counter is not used until a busy CPU has answered, unless it is forced" {
    need_namespaces
    need_two_cpus
    [[ $(uname -m) == x86_64 ]] && grep -q nonstop_tsc /proc/cpuinfo || skip 'needs an invariant TSC'
    busy=(on_clocksources kvm-clock 'kvm-clock tsc' env ASAN_OPTIONS=verify_asan_link_order=0
        "LD_PRELOAD=$BUILD/tests/system/libbusy_cores.so" BUSY_WHILE=busy "$FASTCLOCKD" --config /dev/null)
    touch busy
    launch "${busy[@]}" --counter force
    is_fast_with "$DAEMON"
    stop_daemon
    launch "${busy[@]}"
    eventually status_is '.reason == "counter_unfit" and .daemon.verdict == "core_unanswered"'
    [[ $("$CTL" status) == *'CPU '[01]' is too busy'* ]]
    rm busy
    is_fast_with "$DAEMON"
}

@test "the daemon waits for a kernel that is still on tsc-early" {
    need_namespaces
    [[ $(uname -m) == x86_64 ]] || skip 'tsc-early is x86'"'"'s'
    on_clocksources tsc-early 'tsc-early hpet' "$FASTCLOCKD" --config /dev/null 2>"$LOG" 3>&- &
    eventually status_is '.reason == "calibrating" and (.advice | contains("tsc-early"))'
    run ! logged force
    echo tsc | tee sources/{available,current}_clocksource
    is_fast_with $!
}

@test "output that cannot be written is an error" {
    for program in "$CTL" "$FASTCLOCKD"; do
        for flag in --version --help; do
            refuses 1 'No space left' sh -c "'$program' $flag >/dev/full"
        done
    done
    refuses 1 'No space left' sh -c "'$FASTCLOCKD' --check-config /dev/null >/dev/full"
}
