#!/usr/bin/env bats
# spin checks the ring protocol, and finds a fault whenever one of its guards is taken out.

check_model() {
    cd "$BATS_TEST_TMPDIR" || return
    spin "$@" -a "$BATS_TEST_DIRNAME/ring.pml"
    cc -O1 -w -DSAFETY -DCOLLAPSE -o pan pan.c
    run ./pan -w26
    [[ $output != *'too small'* && $output != *'out of memory'* ]]
}

fails_without() {
    check_model "-DWITHOUT_$1"
    [[ $output == *"assertion violated"*"$2"* ]]
}

@test "no torn read and no step back, in any interleaving" {
    check_model
    [[ $output == *'errors: 0'* && $output != *'not completed'* ]]
    grep 'states, stored' <<<"$output" | sed 's/^ */# /' >&3
}

@test "a read is torn without the second look at the sequence" { fails_without SECOND_LOOK published_base; }
@test "a read is torn if a slot is not emptied first" { fails_without EMPTYING published_base; }
@test "time goes back without the deadline" { fails_without DEADLINE before; }
@test "time goes back if the writer can stall inside its commit" { fails_without RESTARTABLE_COMMIT before; }
@test "time goes back without the floor" { fails_without FLOOR before; }
@test "time goes back if the floor is loaded before the slots" { fails_without FLOOR_LAST before; }
@test "time goes back if the kernel is read after the slots" { fails_without KERNEL_FIRST before; }
@test "time goes back without the hold at the last slot's end" { fails_without HOLD_AT_END before; }
@test "time goes back without the hold at the next slot's start" { fails_without HOLD_AT_START before; }
