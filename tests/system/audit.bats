#!/usr/bin/env bats
# The UTC log, as a real recorder writes it and as the audit reads it.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

STORED=$SOURCE/tests/compat/utc-log-1
FIRST=utc/utc-2026-12-29.csv
WHOLE=(--since 2026-12-29T23:58 --until 2026-12-30T00:00:18 --limit 100us)

# audit_is STATUS CONDITION [OPTION]...: of the folder `utc`. What it complains of is in `said`.
audit_is() {
    local code=0
    "$CTL" audit --log utc --json "${@:3}" >answer 2>said || code=$?
    cat answer said
    [[ $code == "$1" ]] && json_is "$2" answer
}

@test "a stored log of format 1 gives each second its kind, and the next day's file withdraws" {
    cp -r "$STORED" utc
    audit_is 1 '.within_limit == false and .worst_error_ns == 2500100000000 and .host == "trade-1"
        and .seconds == {within: 79, over: 13, unknown: 18, unrecorded: 28}
        and (.stretches | map([.start[11:19], .seconds, .kind, .reason])) == [["23:58:28", 13, "over", "over_limit"],
            ["23:58:41", 9, "unknown", "awaits_update"], ["23:58:50", 28, "unrecorded", "no_row"],
            ["23:59:55", 9, "unknown", "unconfirmed"]]
        and .sources == [{name: "ptp4l 001122.fffe.334455", seconds: 101}, {name: "chrony", seconds: 9}]' "${WHOLE[@]}"
    audit_is 1 '.seconds.unknown == 5' --since 2026-12-29T23:59:50 --until 2026-12-30
    run -1 "$CTL" audit --log utc "${WHOLE[@]}"
    [[ ${lines[0]} == 'FAIL: 59 of 138 seconds are not shown to be within 100us of UTC' && $output == *'times are UTC'* ]]
}

@test "status 0 needs every second, and the limit is inclusive" {
    cp -r "$STORED" utc
    audit_is 0 '.within_limit and .worst_error_ns == 18114' --since 2026-12-29T23:58 --until 2026-12-29T23:58:28 --limit 18114ns
    audit_is 1 '.seconds.over == 14' --since 2026-12-29T23:58 --until 2026-12-29T23:58:28 --limit 18113ns
    audit_is 0 '.limit_ns == null' --since 2026-12-29T23:58 --until 2026-12-29T23:58:40
    audit_is 1 '.seconds.unknown == 1' --since 2026-12-29T23:58 --until 2026-12-29T23:58:40.001
    audit_is 1 '.seconds.unrecorded == 86400 - 92' --day 2026-12-29
    audit_is 1 '(.seconds | add) == 86400 and (.until | fromdate) - now < -59'
    audit_is 1 '.seconds.within == 91' --since @0 --until 2261-01-01
}

@test "a moment is the same in any zone or spelling, whatever TZ says" {
    cp -r "$STORED" utc
    for moment in 2026-12-29T23:58:20{,Z,.9z,+00:00} '2026-12-29 23:58:20' 2026-12-30T00:58:20+01 2026-12-29T18:28:20-0530 \
        20261229T235820Z @1798588700{,.5}; do
        TZ=Asia/Tokyo audit_is 0 '.since == "2026-12-29T23:58:20Z" and .seconds.within == 1' --at "$moment"
    done
}

@test "wrong usage is status 2, and a log that is not there is status 1" {
    for words in '--day 2026-02-30' '--day 2026-12-30T09:00' '--at 09:00' '--at 12/30/2026' '--since @-1' '--at 2026-12-30T25:00' \
        '--limit 100' '--at @99999999999999999999'; do
        read -ra options <<<"$words"
        refuses 2 'is not allowed' "$CTL" audit "${options[@]}"
    done
    refuses 2 'only one of' "$CTL" audit --day 2026-12-30 --since 2026-12-29
    refuses 2 'is empty' "$CTL" audit --since 2026-12-30 --until 2026-12-29
    refuses 2 'need --output' "$CTL" record --utc-log utc --max-size 1M
    refuses 1 'there is no UTC log at gone' "$CTL" audit --log gone
}

@test "a file that a spreadsheet or an editor has saved again gives the same answer" {
    cp -r "$STORED" utc
    "$CTL" audit --log utc --json "${WHOLE[@]}" >clean || true
    # shellcheck disable=SC2016
    for saving in 'sed "s/$/\r/; 1s/^/\xef\xbb\xbf/"' 'tr "\n" "\r"' 'tr , "\t" | iconv -t UTF-16' 'sed "1s/$/;;;;;;;/; s/,/;/g; 1i sep=;"' \
        'sed "s/[^,]*/\"&\"/g"' 'sed "s/2500100000000/2.5001E+12/; s/17250/17250.0/; \$a ,,,,,,,"' 'sed "3,\$s/T\(.*\)Z/ \1/"' \
        'awk -F , -v OFS=, "NR > 1 { first = \$1; \$1 = \$3; \$3 = first; \$9 = \"note\" } 1"' \
        '(sed -u 2q; sort -r)' 'head -c -1'; do
        bash -c "$saving" <"$STORED/${FIRST#*/}" >"$FIRST"
        audit_is 1 true "${WHOLE[@]}"
        cmp clean answer
        [[ ! -s said ]]
    done
}

@test "a damaged row is named, and only its time is unrecorded" {
    cp -r "$STORED" utc
    for damage in s/18114/18.114/ s/18114// s/18114/-1/ s/synchronized/fine/ 's/114,.*//' 's/,1028//' 's|2026-12-29T|12/29/2026 |' \
        's/./\x00/g' 's/,14,/,900,/;s/:58:14/:43:28/' s/12-29/12-28/; do
        sed "4{$damage}" "$STORED/${FIRST#*/}" >"$FIRST"
        audit_is 1 '.seconds.unrecorded >= 14 and .damaged_rows == 1' --since 2026-12-29T23:58 --until 2026-12-29T23:58:28
        grep "$FIRST:4: this row is damaged" said
        audit_is 0 .within_limit --at 2026-12-29T23:59:20
    done
}

@test "a damaged withdrawal passes nothing that it may have covered" {
    cp -r "$STORED" utc
    sed -i 's/2026-12-29T23:59:55Z/?/' utc/utc-2026-12-30.csv
    audit_is 1 '.within_limit == false' --at 2026-12-29T23:59:57
}

@test "two hosts, a later format and a lost title are refused by name, and other files are passed over" {
    cp -r "$STORED" utc
    echo a,b >utc/notes.csv
    : >utc/utc-2026-12-31.csv
    audit_is 0 .within_limit --at 2026-12-29T23:58
    rm utc/notes.csv utc/utc-2026-12-31.csv
    for change in 's/trade-1/trade-2/|a folder of its own' 's/machine=6/machine=7/|a folder of its own' \
        's/format=1/format=2/|has format 2' '1d|lacks the line'; do
        sed "${change%|*}; s/12-29/11-01/" "$STORED/${FIRST#*/}" >utc/utc-2026-11-01.csv
        refuses 1 "${change#*|}" "$CTL" audit --log utc --at 2026-12-29T23:58
    done
}

@test "the page has the verdict, the limit and the shading, needs nothing else, and keeps names as text" {
    cp -r "$STORED" utc
    sed -i 's|001122.fffe.334455|<script>x</script>|; s|host=trade-1|host=<b>|' utc/*
    audit_is 1 true "${WHOLE[@]}" --html page.html
    grep '<h1>FAIL: 59 of 138' page.html
    grep -F '&lt;script&gt;x' page.html
    lacks -E '<script|<b>|src=|href=|url\(' <page.html
    sed -n '/<svg/,/<.svg>/p' page.html | python3 -c 'import sys, xml.etree.ElementTree as tree
print(*(each.get("class") for each in tree.parse(sys.stdin).iter() if each.get("class")))' >drawn
    [[ $(<drawn) == 'over unknown unrecorded unknown limit' ]]
    # shellcheck disable=SC2016
    refuses 1 'cannot write /dev/full' sh -c '"$0" audit --log utc --at 2026-12-29T23:58 --html /dev/full >/dev/null' "$CTL"
}

@test "a page stays under 1 MB however many stretches fail" {
    python3 "$BATS_TEST_DIRNAME/utc_log.py" utc 2026-01-01 20
    "$CTL" audit --log utc --since 2026-01-01 --until 2026-01-21 --limit 18us --html page.html >text || true
    (($(wc -l <text) > 20000 && $(wc -c <page.html) < 1000000))
}

start_recorder() {
    "$CTL" record --utc-log utc "$@" 2>>recorder.log 3>&- &
    RECORDER=$!
}

is_known() {
    status_is '.utc.state == "synchronized"'
}

@test "a recorder that is killed in the middle of a line loses nothing, and writes no second twice" {
    start_synchronized_daemon
    eventually is_known
    sleep 1
    since=$(date +%s)
    start_recorder --output calibration
    sleep 3
    refuses 1 'another recorder has it' "$CTL" record --utc-log utc
    kill "$RECORDER"
    wait "$RECORDER"
    start_recorder
    sleep 2
    kill -KILL "$RECORDER"
    wait "$RECORDER" || true
    printf '%s,3,synchro' "$(date -u +%FT%TZ)" >>"utc/utc-$(date -u +%F).csv"
    until=$(date +%s)
    sleep 2
    "$CTL" record --utc-log utc --once
    audit_is 0 '.worst_error_ns > 1e6 and .worst_error_ns < 1e8 and .damaged_rows == 1' --since "@$since" --until "@$until"
    [[ ! $(grep -h ',[0-9]\+$' utc/*.csv | cut -d , -f 1 | sort | uniq -d) && -s calibration && ! -s recorder.log ]]
    audit_is 1 '.seconds.over > 0' --since "@$since" --until "@$until" --limit 100us
}

@test "a recorder that is briefly out of disk says so, and loses nothing" {
    start_synchronized_daemon
    eventually is_known
    sleep 1
    since=$(date +%s)
    sleep 2
    # The messages go through a pipe, which the limit does not apply to.
    prlimit --fsize=100:unlimited "$CTL" record --utc-log utc 2> >(cat >recorder.log 3>&-) 3>&- &
    RECORDER=$!
    PATIENCE_S=60 eventually grep 'cannot write utc' recorder.log
    prlimit --pid "$RECORDER" --fsize=unlimited
    eventually grep 'writing utc again' recorder.log
    until=$(($(date +%s) - 1))
    kill "$RECORDER"
    wait "$RECORDER"
    audit_is 0 '.damaged_rows == 0' --since "@$since" --until "@$until"
}

start_with_chrony() {
    rm -f port
    python3 "$BATS_TEST_DIRNAME/chrony.py" answers port 3>&- &
    CHRONY=$!
    eventually test -s port
    FASTCLOCK_CHRONY_PORT=$(cat port) start_daemon --guest-pauses never
}

@test "a contradiction withdraws what was recorded, and the metric keeps a spike" {
    start_with_chrony
    eventually is_known
    sleep 3
    "$CTL" record --utc-log utc --once
    moment=@$(($(date +%s) - 2))
    audit_is 0 '.sources[0].name == "chrony"' --at "$moment"
    kill -USR1 "$CHRONY"
    eventually status_is '.events.contradictions == 1 and .utc.max_error_ns > 4e9'
    sleep 2
    "$CTL" record --utc-log utc --once
    audit_is 1 '.stretches[0].reason == "contradicted"' --at "$moment"

    stop_daemon
    start_with_chrony
    eventually status_is '.utc.max_error_ns < 1e9 and .utc.state == "synchronized"'
    "$CTL" metrics --json | json_is '.fastclock_utc_worst_error_seconds > 4 and .fastclock_utc_max_error_seconds < 1'
}

@test "a host's name stays text in the file, and a folder keeps the name that it began with" {
    need_namespaces
    start_synchronized_daemon
    for name in '=a,b "c"' renamed; do
        sleep 2
        # shellcheck disable=SC2016
        unshare --map-root-user --uts sh -c 'python3 -c "import socket, sys; socket.sethostname(sys.argv[1])" "$1" &&
            "$0" record --utc-log utc --once' "$CTL" "$name"
        head -q -n 1 utc/*.csv | lacks -v ' host=%3Da%2Cb%20%22c%22 machine='
        # As if it were the day before's, so that the next recorder makes a new file.
        [[ $name == renamed ]] || mv "$(find utc -name '*.csv' | head -n 1)" utc/utc-2000-01-01.csv
    done
}
