#!/bin/sh
# build-native.sh JDK CLASSES: builds the native library into the jar's tree, for each of x86-64 and
# arm64 that a compiler is installed for. For one that has none, the jar uses the JVM's clocks.
set -eu
here=$(cd "$(dirname "$0")" && pwd)

for target in x86_64:amd64 aarch64:aarch64; do
    compiler=${target%:*}-linux-gnu-gcc
    [ "$(uname -m)" != "${target%:*}" ] || compiler=${CC:-cc}
    if [ "$(uname -s)" != Linux ] || ! command -v "${compiler%% *}" >/dev/null; then
        echo "warning: there is no $compiler, so the jar will not be fast on ${target%:*}" >&2
        continue
    fi
    folder=$2/fastclock/native/Linux-${target#*:}
    mkdir -p "$folder"
    # It uses only symbols that glibc 2.17 and musl both have, hence no fortifying and no protector.
    $compiler -std=c11 -O2 -s -shared -fPIC -fno-plt -fvisibility=hidden -fno-stack-protector \
        -U_FORTIFY_SOURCE -D_GNU_SOURCE \
        -DFASTCLOCK_EXPORT= -DFASTCLOCK_ANY_LIBC -I"$here/../.." -I"$here/../../include" \
        -I"$1/include" -I"$1/include/linux" "$here/src/main/c/jni.c" "$here/../../client/amalgamation.c" \
        "$here/../../embedded/amalgamation.c" -lm \
        -Wl,--version-script="$here/src/main/c/libfastclock-jni.map" -Wl,-z,nodelete,-z,now \
        -o "$folder/libfastclock-jni.so"
done
