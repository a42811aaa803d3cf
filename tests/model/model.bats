#!/usr/bin/env bats
# spin checks the ring protocol and the client's state machine, and finds a fault whenever one of
# their guards is taken out.

# check_model SEARCH [SPIN OPTION]
check_model() {
    cd "$BATS_TEST_TMPDIR" || return
    spin "${@:2}" -a "$BATS_TEST_DIRNAME/${MODEL:-ring}.pml"
    cc "$OPTIMISE" -w -DSAFETY "$1" -o pan pan.c
    run ./pan -w24
    [[ $output != *'too small'* && $output != *'out of memory'* ]]
}

# Breadth first, which finds a short fault soonest.
fails_without() {
    OPTIMISE=-O1 check_model -DBFS "-DWITHOUT_$1" "${@:3}"
    [[ $output == *"assertion violated"*"$2"* ]]
}

holds() {
    OPTIMISE=-O2 check_model -DCOLLAPSE "$@"
    [[ $output == *'errors: 0'* && $output != *'not completed'* ]]
    grep 'states, stored' <<<"$output" | sed 's/^ */# /' >&3
}

@test "no torn read and no step back, in any interleaving" { holds; }
@test "a read is torn without the second look at the sequence" { fails_without SECOND_LOOK value_epoch; }
@test "a read is torn if a slot is not emptied first" { fails_without EMPTYING value_epoch; }
@test "time goes back without the deadline" { fails_without DEADLINE latest; }
@test "time goes back if the writer can stall inside its commit" { fails_without RESTARTABLE_COMMIT latest; }
@test "time goes back without the floor" { fails_without FLOOR latest; }
@test "time goes back if the floor is loaded before the slots" { fails_without FLOOR_LAST latest; }
@test "time goes back if the kernel is read after the slots" { fails_without KERNEL_FIRST latest; }
@test "time goes back without the clamp at the last slot's end" { fails_without CLAMP_AT_END latest; }
@test "time goes back without the clamp at the next slot's start" { fails_without CLAMP_AT_START latest; }

client_fails_without() {
    MODEL=client fails_without "$1" least
}

@test "no step back in any join, changeover or unpublished step" { MODEL=client holds; }
@test "time goes back if the inline read does not check the gate afterwards" { client_fails_without GATE_AFTERWARDS; }
@test "time goes back if a full read does not check the state afterwards" { client_fails_without SECOND_LOOK; }
@test "time goes back if the gate can be opened under another state" { client_fails_without OPENING_BY_EXCHANGE; }
@test "time goes back without the floor of a join" { client_fails_without JOIN_FLOOR; }
@test "time goes back without the floor of a leave" { client_fails_without LEAVE_FLOOR; }
@test "time goes back if a floor can be raised twice in one change" { client_fails_without ONE_RAISE; }
@test "time goes back if a process that sees a step just drops the segment" { client_fails_without VERIFYING; }

restore_fails_without() {
    MODEL=client fails_without "$@" -DRESTORE
}

@test "wherever a restore falls, time neither goes back nor stands for over a lease" { MODEL=client holds -DRESTORE; }
@test "a restored process leaps if the inline read does not check the lease" { restore_fails_without LEASE kernel; }
@test "a restored process leaps if the clocks are compared before the time is taken" { restore_fails_without PROOF_LAST kernel; }
@test "a restored process leaps if a lease is dated after its proof" { restore_fails_without EARLY_DATE kernel; }
@test "a restored process leaps if the floor is the segment's time" { restore_fails_without LEASE_END kernel; }
@test "a restored process goes back with no floor" { restore_fails_without RESTORE_FLOOR least; }
