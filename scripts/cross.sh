#!/usr/bin/env bash
# cross.sh arm64|armhf: unpacks that architecture's libraries, and writes Meson's cross file.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

case $1 in
arm64) triplet=aarch64-linux-gnu family=aarch64 ;;
armhf) triplet=arm-linux-gnueabihf family=arm ;;
*) die "cannot cross-build for $1" ;;
esac

scripts/fetch.sh debs "sysroot-$1" "$1" libcmocka-dev libevent-dev libinih-dev libjson-c-dev libsystemd-dev liburing-dev libstdc++6
root=$WORK/sysroot-$1/root
if [[ ! -d $root ]]; then
    for package in "$WORK/sysroot-$1"/debs/*.deb; do
        # The cross compiler brings its own C library, and two of them do not mix.
        [[ $package == */libc6* ]] || dpkg -x "$package" "$root.new"
    done
    mv "$root.new" "$root"
fi
libraries=$root/usr/lib/$triplet:$root/lib/$triplet

# The shell finds these by their first line, even when an emulated process starts them.
cat >"$WORK/$1-run" <<END
#!/bin/sh
exec qemu-$family -L "/usr/$triplet" -E "LD_LIBRARY_PATH=$libraries" "\$@"
END
# The host's clocksource is not the emulated counter, so the kernel cannot vouch for it.
cat >"$WORK/$1-fastclockd" <<END
#!/bin/sh
exec "$WORK/$1-run" "$WORK/$1/daemon/fastclockd" --counter=force "\$@"
END
chmod +x "$WORK/$1-run" "$WORK/$1-fastclockd"

cat >"$WORK/$1.ini.new" <<END
[binaries]
c = '$triplet-gcc'
cpp = '$triplet-g++'
ar = '$triplet-ar'
strip = '$triplet-strip'
pkgconfig = 'pkg-config'
exe_wrapper = '$WORK/$1-run'

[properties]
sys_root = '$root'
pkg_config_libdir = '$root/usr/lib/$triplet/pkgconfig'

[built-in options]
c_args = ['-idirafter', '$root/usr/include', '-idirafter', '$root/usr/include/$triplet']
c_link_args = ['-L$root/usr/lib/$triplet', '-Wl,-rpath-link,$libraries']

[host_machine]
system = 'linux'
cpu_family = '$family'
cpu = '$family'
endian = 'little'
END
cmp -s "$WORK/$1.ini.new" "$WORK/$1.ini" || cp "$WORK/$1.ini.new" "$WORK/$1.ini"
