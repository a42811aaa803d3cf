#!/usr/bin/env bats
# The assertions that the other bats files share must be able to fail.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

@test "a check on JSON fails on no output, on two values, and on anything but true" {
    json_is .fast <<<'{"fast": true}'
    for text in '' '{}' '{"fast": false}' '{"fast": "false"}' '{"fast": false} {"fast": true}' '{"fast": tr'; do
        run ! json_is .fast <<<"$text"
    done
    CTL=true run ! status_is '.fast | not'
}

@test "a check for absence fails on no output, and if its tool fails" {
    lacks b <<<a
    run ! lacks a <<<a
    run ! lacks a </dev/null
    run ! lacks -E '(' <<<a
    is_silent true
    run ! is_silent false
    run ! is_silent echo said
}

fails_once() {
    echo try >>tries
    (($(wc -l <tries) > 1))
    true
}

@test "an assertion gets no second try unless the daemon has missed an epoch" {
    start_daemon
    # shellcheck disable=SC2317
    missed_epochs() { echo 0; }
    with_no_missed_epoch fails_once &
    wait $! || code=$?
    [[ $code == 1 && $(cat tries) == try ]]
}

@test "the totals name each skipped test and its reason, and a skip with no reason fails" {
    printf '%s\n' 'ok 1 - passes' 'ok 2 of bats # skip needs root' '# skipping: needs two CPUs' 'not ok 3 # SKIP of_cmocka' >some.tap
    run -0 "$SOURCE/scripts/totals.sh" some.tap
    [[ $output == $'skipped in some: of bats: needs root\nskipped in some: of_cmocka: needs two CPUs\n1 passed, 0 failed, 2 skipped' ]]
    for line in 'not ok 4 # SKIP silent' 'ok 4 silent # skip' 'not ok 4 - fails'; do
        run -1 "$SOURCE/scripts/totals.sh" some.tap <(echo "$line")
        [[ ${lines[-1]} == '1 passed, 1 failed, 2 skipped' ]]
    done
}

@test "no test relies on jq's exit status" {
    cat "$SOURCE"/tests/*/*.{bats,bash} | lacks -E 'jq +-[a-z]*e'
}
