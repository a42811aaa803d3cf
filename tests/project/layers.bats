#!/usr/bin/env bats
# Which folder may use which, as docs/developing.md gives it.
bats_require_minimum_version 1.5.0

declare -gA MAY_USE=(
    [include]=''
    [common]=''
    [host]='common'
    [client/core]='common'
    [client/calibration]='common client/core'
    [client]='common client/core client/calibration'
    [client/preload]='common client/core client'
    [daemon/core]='common host'
    [daemon]='common host daemon/core'
    [ctl]='common host'
)

# strays TREE: each include that names a folder which its file may not use.
strays() {
    local folder file header
    cd "$1" || return
    for folder in "${!MAY_USE[@]}"; do
        grep -sHoP '^#include ["<]\K[^">]+' "$folder"/*.[ch] "$folder"/fastclock/*.h | while IFS=: read -r file header; do
            if [[ $header == *..* || ($header == */* && -f $header && " ${MAY_USE[$folder]} " != *" ${header%/*} "*) ]]; then
                echo "$file uses $header"
            fi
        done
    done
}

@test "no folder uses one that it should not" {
    run -0 strays "$SOURCE"
    [[ ! $output ]]
}

@test "that check finds one that does" {
    cp -r "$SOURCE"/{include,common,host,client,daemon,ctl} "$BATS_TEST_TMPDIR"
    echo '#include "daemon/core/servo.h"' >>"$BATS_TEST_TMPDIR/client/system.c"
    echo '#include "../log.h"' >>"$BATS_TEST_TMPDIR/daemon/core/servo.c"
    [[ $(strays "$BATS_TEST_TMPDIR" | sort | cut -d ' ' -f 1 | xargs) == 'client/system.c daemon/core/servo.c' ]]
}

# needs_of SOURCE...: what they call outside themselves, less libc's arithmetic and strings.
needs_of() {
    gcc -O2 -D_GNU_SOURCE -r -nostdlib "-I$SOURCE" "-I$SOURCE/include" "$@" -o "$BATS_TEST_TMPDIR/all.o"
    nm --undefined-only --format=just-symbols "$BATS_TEST_TMPDIR/all.o" |
        grep -vE '^(mem|str|_|fm(ax|in)$|ceil$|floor$|llround$|sqrt$)' | LC_ALL=C sort | xargs
}

@test "the two cores make no system call" {
    [[ $(needs_of "$SOURCE"/client/core/*.c) =~ ^(fastclock_system_[a-z_]+ ?)+$ ]]
    [[ $(needs_of "$SOURCE"/daemon/core/*.c) =~ ^((commit_before|(fitness|host|survey)_[a-z_]+) ?)+$ ]]
}
