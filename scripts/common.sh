# shellcheck shell=bash
# Sourced by the other scripts.
set -euo pipefail

SOURCE=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
WORK=$SOURCE/build-dev
mkdir -p "$WORK"
export CARGO_TARGET_DIR=$WORK/cargo
cd "$SOURCE"

die() {
    echo "dev: $*" >&2
    exit 1
}

# quietly COMMAND...: shows the end of its output, and only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        tail -n 60 <<<"$output" | cut -c -400 >&2
        return 1
    }
}

# build NAME [MESON OPTION]...: sets BUILD. It makes everything, or only $TARGET if that is set.
build() {
    BUILD=$WORK/$1
    echo "Building in ${BUILD#"$SOURCE"/}"
    if [[ ! -f $BUILD/build.ninja || $(cat "$BUILD/options") != "${*:2}" ]]; then
        rm -rf "$BUILD"
        quietly meson setup "$BUILD" "${@:2}" || return
        echo "${*:2}" >"$BUILD/options"
    fi
    quietly ninja -C "$BUILD" "${TARGET:-all}"
}

build_arm64() {
    scripts/cross.sh arm64 &&
        build arm64 --cross-file "$WORK/arm64.ini" -Dtests=true -Dman=disabled -Dwerror=true \
            -Ddebug=false "-Dtest_daemon=$WORK/arm64-fastclockd"
}

# write_example NAME PAGE: the code block that follows <!-- example: NAME -->, into the present folder.
write_example() {
    sed -n "/^<!-- example: $1 -->/,/^\`\`\`\$/p" "$SOURCE/$2" | sed '1,2d;$d' >"$1"
}

# start_private_daemon [FLAG]...: on a segment of its own, which goes when the script ends.
start_private_daemon() {
    private=$(mktemp -d /dev/shm/fastclock.XXXXXX)
    export FASTCLOCK_SEGMENT=$private/clock
    "$BUILD/daemon/fastclockd" --config /dev/null --time-source kernel "$@" 2>"$private/log" &
    daemon=$!
    trap 'kill "$daemon" 2>/dev/null && wait "$daemon"; rm -rf "$private"' EXIT
    for _ in {1..500}; do
        grep -qs 'ready:' "$private/log" && return
        sleep 0.01
    done
    die "the daemon did not start: $(cat "$private/log")"
}

# The working tree's files, without its history or anything built.
list_source() {
    find . \( -path ./.git -o -path './build*' -o -name target -o -name '.mesonpy-*' -o -name Cargo.lock \) -prune \
        -o ! -type d -print0
}

# copy_source FOLDER: tar is given files only, since it fails if a folder changes while it reads, as
# when another stage builds there.
copy_source() {
    mkdir -p "$1"
    list_source | tar -c --null --files-from - | tar -x --no-same-owner -C "$1"
}

# It changes with any file that the binary packages are made from.
source_checksum() {
    list_source | grep -zv '^\./tests/' | LC_ALL=C sort -z |
        tar -c --null --files-from - --mtime @0 --owner 0 --group 0 | sha256sum
}
