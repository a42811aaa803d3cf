#!/usr/bin/env bats
# shellcheck source=tests/bindings/bindings.bash
. "$SOURCE/tests/bindings/bindings.bash"

CXX=(c++ -Wall -Wextra -Werror "-I$SOURCE/include" -pthread)

@test "scoped_test_clock keeps the rules that every language shares, with a daemon and without" {
    "${CXX[@]}" -std=c++11 "$SOURCE/tests/bindings/test_clock.cpp" "$BUILD/client/libfastclock-client.a" -o rules
    ./rules <"$SOURCE/tests/bindings/test_clock.txt"
    start_daemon --coarse-interval 1ms
    ./rules <"$SOURCE/tests/bindings/test_clock.txt"
}

@test "the page's tests pass 100 times in parallel, beside one that times real work" {
    example lease_test.cc docs/using.md
    cat >>lease_test.cc <<'END'
TEST(Real, Work)
{
    const fastclock::span span;
    usleep(2000);
    EXPECT_TRUE(span.elapsed() > 1ms && span.elapsed() < 25s);
}
END
    "${CXX[@]}" lease_test.cc "$BUILD/client/libfastclock-client.a" -lgtest_main -lgtest -o tests
    start_daemon
    seq 0 1 | GTEST_TOTAL_SHARDS=2 xargs -P 2 -I @ env GTEST_SHARD_INDEX=@ ./tests --gtest_repeat=100 --gtest_output=xml:@.xml >said
    [[ $(cat ./*.xml | grep -c 'result="completed"') == 3 ]]
}
