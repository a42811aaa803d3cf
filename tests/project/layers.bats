#!/usr/bin/env bats
# Which folder may use which, as docs/developing.md gives it; and no circle of calls between files.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

FOLDERS=(include common host client daemon embedded ctl)
declare -gA MAY_USE=(
    [include]=''
    [include/fastclock]=''
    [include/fastclock/arch]=''
    [common]=''
    [host]='common'
    [client/core]='common'
    [client/convert]='common client/core'
    [client/calibration]='common client/core client/convert'
    [client]='common client/core client/convert client/calibration'
    [client/preload]='common client/core client'
    [daemon/core]='common host'
    [daemon/utc]='common host daemon/core'
    [daemon/utc/sources]='common host daemon/utc'
    [daemon/system]='common host daemon/core'
    [daemon/config]='common host daemon/system'
    [daemon]='common host daemon/system daemon/config daemon/core daemon/utc daemon/utc/sources'
    [embedded]='common host client daemon/core'
    [ctl]='common'
    [ctl/status]='common host ctl'
    [ctl/check]='common host ctl ctl/status'
    [ctl/run]='common host ctl ctl/status'
    [ctl/utc_log]='common ctl'
    [ctl/calibration]='common host ctl ctl/status ctl/utc_log'
    [ctl/convert]='common host ctl ctl/status ctl/calibration'
    [ctl/audit]='common host ctl ctl/utc_log ctl/convert'
)

# strays TREE: each file in a folder that is not listed, and each include of a folder that it may not use.
strays() {
    local file header allowed
    cd "$1" || return
    while read -r file; do
        allowed=${MAY_USE[${file%/*}]-unlisted}
        [[ $allowed != unlisted ]] || echo "$file is in a folder that is not listed"
        while read -r header; do
            if [[ $header == *..* || ($header == */* && -f $header && " $allowed " != *" ${header%/*} "*) ]]; then
                echo "$file uses $header"
            fi
        done < <(grep -oP '^#include ["<]\K[^">]+' "$file")
    done < <(find "${FOLDERS[@]}" -name '*.[ch]')
}

@test "no folder uses one that it should not" {
    is_silent strays "$SOURCE"
}

@test "the check of folders finds a forbidden include and an unlisted folder" {
    cp -r "${FOLDERS[@]/#/$SOURCE/}" .
    echo '#include "daemon/core/servo.h"' >>client/system.c
    echo '#include "../mailbox.h"' >>daemon/core/servo.c
    echo '#include "ctl/run/run.h"' >>ctl/output.c
    mkdir ctl/new
    touch ctl/new/new.c
    [[ $(strays . | LC_ALL=C sort | cut -d ' ' -f 1 | xargs) == 'client/system.c ctl/new/new.c ctl/output.c daemon/core/servo.c' ]]
}

# has_no_circle OBJECT...: tsort fails on a circle among the pairs of caller and callee.
has_no_circle() {
    nm --extern-only --print-file-name --portability "$@" |
        awk '$3 == "T" { home[$2] = $1 } $3 == "U" { callers[$2] = callers[$2] " " $1 }
            END { for (name in home) for (n = split(callers[name], files); n > 0; n--) print files[n], home[name] }' >calls
    [[ -s calls ]] && tsort calls >/dev/null
}

@test "no files call each other in a circle" {
    has_no_circle "$BUILD"/client/libfastclock-client.so.*.p/*.o
    has_no_circle "$BUILD"/{common,host,daemon}/*.p/*.o
    has_no_circle "$BUILD"/{common,host,ctl}/*.p/*.o
}

@test "the check of calls finds a circle" {
    for pair in 'a b' 'b c' 'c a'; do
        echo "void ${pair#* }(void); void ${pair% *}(void) { ${pair#* }(); }" | gcc -xc -c - -o "${pair% *}.o"
    done
    has_no_circle a.o b.o
    run ! has_no_circle a.o b.o c.o
}

# needs_of SOURCE...: what they call outside themselves, less libc's arithmetic and strings.
needs_of() {
    gcc -O2 -D_GNU_SOURCE -r -nostdlib "-I$SOURCE" "-I$SOURCE/include" "$@" -o all.o
    nm --undefined-only --format=just-symbols all.o |
        grep -vE '^(mem|str|snprintf$|_|fm(ax|in)$|ceil$|floor$|llround$|sqrt$|ldexp$)' | LC_ALL=C sort | xargs
}

@test "the client's core and the daemon's main loop make no system call" {
    [[ $(needs_of "$SOURCE"/client/core/*.c) =~ ^(fastclock_system_[a-z_]+ ?)+$ ]]
    # These files are how the rest reach the machine, and the simulation has its own in their place.
    mapfile -t files < <(printf '%s\n' "$SOURCE"/daemon/{core/*,utc/*,utc/sources/*,main_loop,counter_check}.c |
        grep -vE '/(core/commit|sources/ask(_ptp)?|utc/hypervisor)\.c$')
    [[ $(needs_of "${files[@]}") =~ ^((commit_before|(ask|close|fitness|host|survey)_[a-z0-9_]+) ?)+$ ]]
}
