#!/bin/sh
# The command of the tests' image. It prints the kinds of program that have the clock.

# An emulated daemon misses an epoch now and then.
becomes_fast() {
    for _ in 1 2 3 4 5 6 7 8 9 10; do
        echo | "$@" | grep -qx fast && return
    done
    return 1
}

becomes_fast /vmtest/readers 1 0 && printf 'linked '
becomes_fast /vmtest/restored-go status && printf 'go '
grep -q /run/fastclock/clock /proc/self/maps && printf 'preloaded '
echo end
