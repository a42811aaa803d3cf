#!/usr/bin/env bash
# bench-programs.sh BUILD: whole programs with and without fastclock, under the daemon that is running.
# The servers are unpacked, not installed, so no service starts.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

programs=$SOURCE/tests/bench/programs
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod 755 "$scratch"

scripts/fetch.sh jars
scripts/fetch.sh debs programs "$(dpkg --print-architecture)" postgresql redis-server
for package in "$WORK"/programs/debs/*.deb; do
    name=$(dpkg-deb --field "$package" Package)
    # Of the libraries, only those that this machine lacks.
    if [[ $name =~ ^(postgresql|redis) ]] || { [[ $name == lib* ]] && ! dpkg-query --status "$name" &>/dev/null; }; then
        dpkg-deb --extract "$package" "$scratch/root"
    fi
done

# Copies, since the database's user may not be able to reach the build folder.
mkdir -p "$scratch"/{ctl,client/preload,jars}
cp "$1/ctl/fastclockctl" "$scratch/ctl"
cp "$1"/client/preload/*.so "$scratch/client/preload"
cp "$1/bindings/java/fastclock.jar" "$WORK"/jars/opentelemetry-*.jar "$scratch/jars"
cp "$programs/Spans.java" "$1/tests/bench/libbare_counter.so" "$scratch"
# shellcheck disable=SC2046
quietly c++ -O2 "$programs/logging.cpp" -o "$scratch/logging" $(pkg-config --cflags --libs spdlog)
(cd "$programs/go" && CGO_ENABLED=0 quietly go build -o "$scratch/spans")

chmod 755 "${FASTCLOCK_SEGMENT%/*}"
cd "$scratch"
LD_LIBRARY_PATH=$scratch/root/usr/lib/$(gcc -dumpmachine) python3 -B "$programs/programs.py"
