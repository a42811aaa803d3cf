#!/usr/bin/env bats
# What the last release promised still holds, and what users have stored still opens.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

COMPAT=$SOURCE/tests/compat

# Compiles lines of "struct field offset size" into assertions.
layout_holds() {
    local fields
    fields=$(grep .) || return
    while read -r type field offset size; do
        echo "_Static_assert(offsetof(struct $type, $field) == $offset &&" \
            "sizeof(((struct $type *)0)->$field) == $size, \"$type.$field\");"
    done <<<"$fields" | gcc -xc -fsyntax-only "-I$SOURCE/include" -include fastclock.h -
}

@test "the library's ABI matches its baseline" {
    [[ $(uname -m) == x86_64 ]] || skip 'the baseline is for x86-64'
    abidiff --no-added-syms --fail-no-debug-info --drop-private-types --headers-dir2 "$SOURCE/include" \
        "$COMPAT/libfastclock-client.abi" "$BUILD/client/libfastclock-client.so"
}

@test "the segment's layout and constants match their baseline" {
    layout_holds <"$COMPAT/layout-1.3.txt"
    run ! layout_holds <<<'fastclock_slot mult 24 8'
    while read -r value name; do
        echo "_Static_assert($name == $value, \"$name\");"
    done <"$COMPAT/constants.txt" | gcc -xc -fsyntax-only "-I$SOURCE/include" -include fastclock/calibration.h -
}

@test "the layout's page gives every field as it is" {
    # shellcheck disable=SC2016
    awk -F ' *[|] *' '/^### `/ { split($0, words, "`"); type = words[2] }
        $2 ~ /^[0-9]+$/ && $4 ~ /^`/ { split($4, words, "`"); print type, words[2], $2, $3 }' \
        "$SOURCE/docs/segment.md" | sort >documented
    layout_holds <documented
    grep -vE '^fastclock_(span|snapshot|status_info|interval|converter) ' "$COMPAT/layout-1.3.txt" | sort | comm -23 - documented >missing
    [[ ! -s missing ]]
}

@test "a released configuration file means what it did" {
    for file in "$COMPAT"/*.conf; do
        "$FASTCLOCKD" --check-config "$file" >now
        grep -v '^#' "$file" | lacks -vxFf now
    done
}

@test "a segment of layout 1.3 opens whole, and a daemon takes it over in place" {
    base64 -d "$COMPAT/segment-1.3.gz.base64" | gunzip >"$FASTCLOCK_SEGMENT"
    chmod 644 "$FASTCLOCK_SEGMENT"
    # shellcheck disable=SC2016
    "$CTL" dump --json | json_is --slurpfile was "$COMPAT/segment-1.3.json" \
        '. as $now | all($was[0] | paths(type != "object" and type != "array"); . as $path | ($now | getpath($path)) == ($was[0] | getpath($path)))'

    tr -d - </proc/sys/kernel/random/boot_id | xxd -r -p | dd "of=$FASTCLOCK_SEGMENT" bs=1 seek=16 conv=notrunc status=none
    inode=$(stat -c %i "$FASTCLOCK_SEGMENT")
    start_daemon
    eventually status_is .fast
    [[ $(stat -c %i "$FASTCLOCK_SEGMENT") == "$inode" ]]
}

@test "a released calibration file converts as it did, and a recorder carries it on" {
    start_daemon
    for name in calibration-1{,-0.4}; do
        base64 -d "$COMPAT/$name.base64" >"$name"
        "$CTL" record --once --output "$name"
        cut -d ' ' -f 1 "$COMPAT/$name.txt" | "$CTL" convert --calibration "$name" --run 1 >now
        cut -d ' ' -f 2 "$COMPAT/$name.txt" | cmp - now
    done
}
