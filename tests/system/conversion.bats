#!/usr/bin/env bats
# fastclockctl record and convert, as a user runs them.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

MAKE=$BUILD/tests/made_calibration
STAMPS=$BUILD/tests/system/stamps
# In a made-up file of boot 0, this value is the first instant of 2027.
FIRST=4294967296
YEAR=1798761600000000000

# stamps COUNT: adds to `counters`, and to `history_ns` what the history made of them at once.
stamps() {
    "$STAMPS" "$1" >pairs
    cut -d ' ' -f 1 pairs >>counters
    cut -d ' ' -f 2 pairs >>history_ns
}

start_recorder() {
    "$CTL" record --output saved "$@" 2>>said 3>&- &
    RECORDER=$!
}

stop_recorder() {
    kill "$RECORDER"
    wait "$RECORDER"
}

# The history lasts up to four times History=, by the counter's rate, so this asks how long it is.
outlast_history() {
    local slots
    slots=$("$CTL" dump --json | jq .timeline.history_capacity)
    sleep "$("$CTL" status --json | jq ".daemon.epoch_ns * $slots / 1e9 + 0.5")"
}

all_convert() {
    "$CTL" convert --calibration "${1:-saved}" counters 2>complaints | cmp - history_ns && [[ ! -s complaints ]]
}

@test "a recording converts with no daemon, to what the history gave" {
    start_daemon
    start_recorder
    stamps 200
    eventually test -s saved
    "$CTL" convert <counters | cmp - history_ns
    stop_recorder
    stop_daemon
    rm "$FASTCLOCK_SEGMENT"
    all_convert
    # shellcheck disable=SC2016
    "$CTL" convert --calibration saved --list --json |
        json_is --arg host "$(uname -n)" --arg boot "$(tr -d - </proc/sys/kernel/random/boot_id)" \
            '.runs | length == 1 and .[0].host == $host and .[0].boot_id == $boot'
    refuses 1 'name a saved one with --calibration' sh -c "'$CTL' convert counters >/dev/null"
}

@test "with a tolerance it stays within that" {
    start_daemon
    stamps 500
    "$CTL" record --once --output saved --tolerance 50ns
    "$CTL" convert --calibration saved counters >saved_ns
    (($(wc -l <saved_ns) == $(wc -l <counters) && $(wc -l <counters) > 0))
    while read -r saved live; do ((saved - live <= 50 && live - saved <= 50)); done < <(paste saved_ns history_ns)
    "$CTL" convert --calibration saved --list | grep 'within 50 ns'
}

@test "a recorder that is killed in mid-block carries on from its last whole one" {
    start_daemon
    stamps 50
    start_recorder
    eventually test -s saved
    kill -KILL "$RECORDER"
    wait "$RECORDER" || true
    cp saved before
    head -c 50 before >>saved
    stamps 50
    "$CTL" record --once --output saved
    cmp -n "$(stat -c %s before)" before saved
    all_convert

    # It does not save again what the file has.
    tail -c "+$(($(stat -c %s before) + 1))" saved >after
    run -1 "$CTL" convert --calibration after counters
    [[ ${lines[0]} == unknown ]]
}

@test "a full disk leaves whole blocks, and loses nothing once there is room" {
    start_daemon --history 20s
    stamps 20
    "$CTL" record --once --output saved
    size=$(stat -c %s saved)
    stamps 50
    prlimit "--fsize=$((size + 30)):unlimited" "$CTL" record --output saved 2> >(cat >said) 3>&- &
    RECORDER=$!
    eventually grep 'cannot write saved: File too large' said
    eventually sh -c "test \$(stat -c %s saved) = $size"
    prlimit --pid "$RECORDER" --fsize=unlimited
    eventually grep 'writing saved again' said
    stop_recorder
    all_convert
}

@test "the recorder rotates at a size, keeps that many files, and the folder converts" {
    start_daemon --history 1s
    mkdir kept
    "$MAKE" 15 1 >kept/saved
    truncate --size 4090 kept/saved
    echo second >kept/saved.1
    echo oldest >kept/saved.2
    cp kept/saved full
    stamps 20
    "$CTL" record --once --output kept/saved --max-size 4K --keep 2
    [[ $(echo kept/*) == 'kept/saved kept/saved.1 kept/saved.2' && $(cat kept/saved.2) == second ]]
    cmp full kept/saved.1
    : >kept/empty
    "$CTL" convert --calibration kept --run 2 counters 2>said | cmp - history_ns
    [[ $(grep 'passing over' said) == *'kept/saved.2: it holds no whole block of calibration' && $(cat said) != *empty* ]]
}

@test "rotation keeps the end of an earlier boot, whose values then stay ambiguous" {
    start_daemon --history 1s
    mkdir kept
    "$CTL" record --once --output now
    # An earlier boot whose counter ran further than this one's has.
    python3 -c 'import struct, sys, zlib
block = bytearray(open("now", "rb").read(4096))
del block[struct.unpack_from("<I", block, 12)[0]:]
block[16] ^= 1
struct.pack_into("<QQ", block, 32, *(value + 2**45 for value in struct.unpack_from("<QQ", block, 32)))
struct.pack_into("<I", block, 8, zlib.crc32(block[:8] + block[12:]))
sys.stdout.buffer.write(block)' >kept/saved.1
    for _ in 1 2 3; do
        truncate --size +4090 kept/saved
        sleep 0.1
        "$CTL" record --once --output kept/saved --max-size 4K --keep 1 || true
    done
    "$CTL" convert --calibration kept --list --json | json_is '.runs | length == 2'
    stamps 1
    "$CTL" record --once --output kept/more
    [[ $("$CTL" convert --calibration kept counters || true) == ambiguous ]]
}

@test "a recorder whose file was moved names the recorder that has taken its place" {
    start_daemon
    start_recorder
    eventually test -s saved
    kill -STOP "$RECORDER"
    mv saved moved
    "$CTL" record --output saved 3>&- &
    eventually test -s saved
    kill -CONT "$RECORDER"
    eventually grep 'cannot write saved: another recorder has it' said
    kill $! "$RECORDER"
}

@test "the recorder waits for a daemon, and outlives a new segment and a deleted file" {
    start_recorder
    eventually grep 'nothing to record' said
    start_daemon --history 4s
    eventually test -s saved
    rm saved "$FASTCLOCK_SEGMENT"
    eventually test -s saved -a -s "$FASTCLOCK_SEGMENT"
    stamps 50
    stop_recorder
    all_convert
}

@test "a young history is saved every time, while the daemon works on another CPU" {
    need_two_cpus
    start_daemon --epoch 2ms --cpu 0
    for _ in {1..20}; do
        rm -f saved
        taskset -c 1 "$CTL" record --once --output saved
        [[ -s saved ]]
    done
}

@test "nothing is lost to a new Epoch=, or to a new segment" {
    echo -e '[Clock]\nEpoch=16ms' >conf
    launch "$FASTCLOCKD" --config conf --history 30s
    start_recorder --tolerance 1ns # saves every 7 s
    eventually test -s saved
    for epoch in 4ms 100ms; do
        stamps 50
        echo -e "[Clock]\nEpoch=$epoch" >conf
        kill -HUP "$DAEMON"
        eventually status_is ".fast and (.daemon.epoch_ns / ${epoch%ms}e6 | . > 0.45 and . <= 1)"
    done
    stamps 50
    stop_daemon
    rm "$FASTCLOCK_SEGMENT"
    sleep 0.5 # until the last slots are over, or each segment would have its own time for one value
    start_daemon
    stamps 50
    stop_recorder
    all_convert
    grep "a hole of .* the daemon's history does not have it" said
    "$CTL" convert --calibration saved --list --json | json_is ".runs[0].holes | length == $(grep -c 'a hole' said)"
}

@test "a recorder that falls behind says so, fails, and its hole is listed" {
    start_daemon --history 1s
    start_recorder
    eventually test -s saved
    sleep 0.3
    kill -STOP "$RECORDER"
    outlast_history
    kill -CONT "$RECORDER"
    eventually grep 'the recorder fell behind' said
    stop_recorder || code=$?
    [[ $code == 1 ]]
    "$CTL" convert --calibration saved --list | grep '^  hole from 20'
}

@test "a recorder that falls behind before its first save says so, and fails" {
    start_daemon --history 1s
    "$CTL" record --once --output saved
    prlimit "--fsize=$(stat -c %s saved):unlimited" "$CTL" record --output saved 2> >(cat >said) 3>&- &
    RECORDER=$!
    eventually grep 'cannot write saved' said
    outlast_history
    prlimit --pid "$RECORDER" --fsize=unlimited
    eventually grep 'a hole of' said
    grep 'the recorder fell behind' said
    stop_recorder || code=$?
    [[ $code == 1 ]]
}

@test "a recorder that is started again after more than History= says so, and fails" {
    start_daemon --history 1s
    "$CTL" record --once --output saved
    outlast_history
    refuses 1 'the recorder fell behind, or was not running' "$CTL" record --once --output saved
}

@test "a hole from while no daemon ran is not the recorder's fault" {
    start_daemon --history 20s
    "$CTL" record --once --output saved
    stop_daemon
    rm "$FASTCLOCK_SEGMENT"
    sleep 0.3
    start_daemon --history 20s
    run -0 "$CTL" record --once --output saved
    [[ $output == *'a hole of '*"the daemon's history does not have it" ]]
}

@test "the recorder reads only the end of a large file, and carries on from there" {
    start_daemon
    "$CTL" record --once --output recent
    "$MAKE" 15 1 >saved
    truncate --size 64M saved
    { cat recent && head -c 50 recent; } >>saved
    ASAN_OPTIONS=detect_leaks=0 strace -qq -o calls -P "$PWD/saved" -e read,pread64 "$CTL" record --once --output "$PWD/saved"
    (($(awk '{ bytes += $NF } END { print bytes }' calls) < 2000000))
    tail -c +$((64 * 1048576 + 1)) saved >added
    # shellcheck disable=SC2016
    is_silent bash -c '"$0" convert --calibration added --list 2>&1 >list' "$CTL"
    lacks hole <list
    tail -c "+$(($(stat -c %s recent) + 1))" added >new
    [[ $("$CTL" convert --calibration new --list --json | grep -o '"first_counter": *[0-9]*' | tr -cd 0-9) == \
        $("$CTL" convert --calibration recent --list --json | grep -o '"end_counter": *[0-9]*' | tr -cd 0-9) ]]
}

@test "a recorder that has saved nothing fails" {
    start_recorder
    eventually grep 'nothing to record' said
    stop_recorder || code=$?
    [[ $code == 1 ]]
}

@test "the recorder carries on after zeros that a crash has left, and keeps them" {
    start_daemon
    stamps 20
    head -c 10000 /dev/zero >saved
    "$CTL" record --once --output saved
    cmp -n 10000 saved /dev/zero
    all_convert
}

@test "the recorder writes over nobody's file, and beside no other recorder" {
    echo 'my notes' >notes
    refuses 1 'no whole block of calibration' "$CTL" record --output notes
    [[ $(cat notes) == 'my notes' ]]
    refuses 1 'not a regular file' "$CTL" record --output /dev/null
    refuses 1 'No such file' "$CTL" record --output nowhere/saved
    refuses 1 'nothing to record' "$CTL" record --once --output saved
    start_recorder
    eventually test -s said
    refuses 1 'another recorder has it' "$CTL" record --output saved
}

@test "wrong usage is named" {
    refuses 2 'needs --output' "$CTL" record
    refuses 2 "--tolerance '50'" "$CTL" record --output saved --tolerance 50
    refuses 2 "--max-size '1K'" "$CTL" record --output saved --max-size 1K
    refuses 2 "--max-size '5 apples'" "$CTL" record --output saved --max-size '5 apples'
    refuses 2 '--keep needs --max-size' "$CTL" record --output saved --keep 3
    refuses 2 '--run needs --calibration' "$CTL" convert --run 1
    refuses 2 'has no date' "$CTL" convert --monotonic --rfc3339
    refuses 1 'No such file' "$CTL" convert --calibration missing
    refuses 1 'cannot read missing' "$CTL" convert missing
    [[ ! -e saved ]]
}

@test "lists are taken as people save them, and the output stays in step" {
    "$MAKE" 2 0 >saved
    printf '%s\n' realtime_ns "$YEAR" '' $((YEAR + 8)) '' "$YEAR" >expected
    printf '%s\n' tsc "$FIRST" '' ' 0X100000010 ' '# a note' "\"0$FIRST\"," >plain
    sed 's/$/\r/' plain >crlf
    tr '\n' '\r' <plain >cr
    { printf '\xef\xbb\xbf' && head -c -2 crlf; } >marked
    iconv -t UTF-16 crlf >little
    { printf '\xfe\xff' && iconv -t UTF-16BE plain; } >big
    for list in plain crlf cr marked little big; do
        "$CTL" convert --calibration saved <"$list" | cmp - expected
    done
    printf '%s\n' '2027-01-01 run 5' tsc "$FIRST.0" 4.294967296000e+09 >titled
    [[ $("$CTL" convert --calibration saved titled | xargs) == "realtime_ns realtime_ns $YEAR $YEAR" ]]
    [[ $(printf '\xef\xbb\xbf%s' "$FIRST" | "$CTL" convert --calibration saved --rfc3339) == 2027-01-01T00:00:00.000000000Z ]]
    [[ $(echo $((FIRST + 200)) | "$CTL" convert --calibration saved --monotonic -) == 100 ]]
}

@test "a bad line is named, and the rest convert" {
    "$MAKE" 2 0 >saved
    printf '%s\n' 12x -5 4.29497E+09 18446744073709551616 $'\033[2J' "$(printf '1%.0s' {1..300})" 7 "$FIRST" >list
    run -1 --separate-stderr "$CTL" convert --calibration saved list
    [[ $(xargs <<<"$output") == "invalid invalid invalid invalid invalid invalid unknown $YEAR" ]]
    # shellcheck disable=SC2154
    [[ $stderr == *"line 1: '12x'"*'line 3'*rounded*'line 4'*'64 bits'*'\x1b[2J'*'too long'*'unknown, the first on line 7'* ]]
}

@test "convert answers each line of a pipe at once" {
    "$MAKE" 2 0 >saved
    open_readers "$CTL" convert --calibration saved
    echo "$FIRST" >&8
    read -r -t 20 answer <&9
    [[ $answer == "$YEAR" ]]
}

@test "values that two boots reached are not guessed, and the message says how to choose" {
    { "$MAKE" 2 0 $'odd\033host' && "$MAKE" 3 1; } >saved
    run -1 "$CTL" convert --calibration saved <<<"$FIRST"
    [[ $output == *ambiguous*'--run N'*'run 1: 2027-01-01T'*'odd\x1bhost'*'run 2: 2027-01-02T'* ]]
    [[ $("$CTL" convert --calibration saved --run 2 <<<"$FIRST") == $((YEAR + 86400000000000)) ]]
    run -2 "$CTL" convert --calibration saved --run 3 <<<"$FIRST"
}

@test "a damaged block is named, with its span" {
    "$MAKE" 3 0 >saved
    printf 'oops' | dd of=saved bs=1 seek=300 conv=notrunc status=none
    run -1 "$CTL" convert --calibration saved < <(seq "$FIRST" 2100000000 $((FIRST + 4200000000)))
    [[ ${lines[0]} == *'are damaged, between 2027-01-01T00:00:01.'*' and 2027-01-01T00:00:02.'* ]]
    [[ ${lines[1]} == "$YEAR" && ${lines[2]} == unknown && ${lines[3]} == 17987616021* ]]
}

# blocks_of FILE PYTHON: prints that expression of the file's `blocks`.
blocks_of() {
    python3 -c 'import random, sys
blocks = [b"FCCALIB" + rest for rest in open(sys.argv[1], "rb").read().split(b"FCCALIB")[1:]]
random.seed(1)
sys.stdout.buffer.write(b"".join(eval(sys.argv[2])))' "$@"
}

# make_values SECONDS: `saved`, and a value of each second in `counters`, with its time in `history_ns`.
make_values() {
    "$MAKE" "$1" 0 >saved
    seq "$FIRST" $((60 << 25)) $((FIRST + ($1 - 1) * (60 << 25))) >counters
    "$CTL" convert --calibration saved counters >history_ns
}

@test "a block whose magic is damaged is named too, but a program's own records are not" {
    make_values 20
    blocks_of saved '[b"a record of my own\n" + block for block in blocks] + [b"the last"]' >mixed
    all_convert mixed
    blocks_of saved 'blocks[:5] + [blocks[5][3:]] + blocks[6:]' >damaged
    "$CTL" convert --calibration damaged --list 2>&1 | grep -c -e 'are damaged' -e 'hole from' | grep -x 2
}

@test "blocks convert in any order, and each hole is listed once" {
    make_values 3000
    blocks_of saved 'random.sample(blocks * 2, 6000)' >shuffled
    all_convert shuffled
    blocks_of saved 'random.sample(blocks[::2] * 2, 3000)' >halved
    "$CTL" convert --calibration halved --list --json | json_is '.runs[0].holes | length == 1499
        and all(.end_counter - .first_counter == 60 * 33554432)'
}

@test "in a folder, an entry that cannot be read is named, and 1,500 files convert" {
    make_values 1500
    mkdir folder
    (cd folder && python3 -c 'import sys
for number, rest in enumerate(sys.stdin.buffer.read().split(b"FCCALIB")[1:]):
    open(str(number), "wb").write(b"FCCALIB" + rest)') <saved
    ln -s nowhere folder/dangling
    mkdir -m 0 folder/lost+found
    as_user=(prlimit --nofile=1024)
    ((EUID != 0)) || as_user+=(setpriv --bounding-set -all)
    "${as_user[@]}" "$CTL" convert --calibration folder counters 2>said | cmp - history_ns
    [[ $(cat said) == *'folder/lost+found: Permission denied'*'folder/dangling: No such file'* ]]
    chmod 700 folder/lost+found
}

@test "a file that fails during a conversion is an error, not an unknown time" {
    make_values 300
    open_readers "$CTL" convert --calibration saved 2>said
    head -n 1 counters >&8
    read -r -t 20 answer <&9
    truncate --size 9000 saved
    tail -n 1 counters >&8
    [[ ! $(cat <&9) ]]
    wait "$READERS_PID" || code=$?
    [[ $code == 1 ]]
    grep 'cannot read the calibration for line 2: Input/output error' said
}

@test "a newer format is refused, and left alone" {
    python3 -c 'import struct, sys, zlib
head, rest = b"FCCALIB\2", struct.pack("<I", 20) + b"news"
sys.stdout.buffer.write(head + struct.pack("<I", zlib.crc32(head + rest)) + rest)' >saved
    refuses 1 'a newer release' "$CTL" convert --calibration saved
    refuses 1 'a newer release' "$CTL" record --output saved
    [[ $(stat -c %s saved) == 20 ]]
}
