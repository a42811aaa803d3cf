#!/usr/bin/env bash
# Fetches RHEL 8's glibc and json-c versions from conda-forge, and writes Meson's file for a build
# that is compiled against them and runs on them.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

prefix=$WORK/old-libc-root
[[ -e $prefix/lib/libsystemd.so.0 ]] || quietly micromamba create --yes --prefix "$prefix" --override-channels \
    --channel conda-forge gcc_impl_linux-64=12 sysroot_linux-64=2.28 json-c=0.13.1 libevent=2.1 liburing=2.5 libsystemd0=249
root=$prefix/x86_64-conda-linux-gnu/sysroot

# conda-forge lacks inih and systemd's headers. Debian's need nothing new of libc.
cp -ru /usr/include/{ini.h,systemd} "$prefix/include"
cp -u "$(gcc -print-file-name=libinih.a)" "$prefix/lib"
for library in inih:libinih.a libsystemd:libsystemd.so.0; do
    printf '%s\n' "Name: ${library%:*}" 'Description:' 'Version: 1' "Cflags: -I$prefix/include" \
        "Libs: $prefix/lib/${library#*:}" >"$prefix/lib/pkgconfig/${library%:*}.pc"
done

cat >"$WORK/old-libc.ini.new" <<END
[binaries]
c = '$prefix/bin/x86_64-conda-linux-gnu-gcc'

[built-in options]
pkg_config_path = '$prefix/lib/pkgconfig'
c_link_args = ['-Wl,--dynamic-linker=$root/lib64/ld-linux-x86-64.so.2', '-Wl,--disable-new-dtags',
               '-Wl,-rpath,$root/lib64:$prefix/lib']
END
cmp -s "$WORK/old-libc.ini.new" "$WORK/old-libc.ini" || cp "$WORK/old-libc.ini.new" "$WORK/old-libc.ini"
