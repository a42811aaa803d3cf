#!/usr/bin/env bash
# Unpacks a small Debian into build-dev/guest/root, with no chroot, no mount and no package's script.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

scripts/fetch.sh debs guest amd64 linux-image-cloud-amd64 \
    base-files base-passwd bash bats coreutils dash diffutils dpkg findutils grep gzip \
    init-system-helpers jq libc-bin libinih-dev libjson-c-dev liburing-dev perl-base rpm sed systemd tar util-linux
# The time daemons conflict as packages, but their files do not.
for daemon in chrony ntpsec systemd-timesyncd; do
    scripts/fetch.sh debs "guest-$daemon" amd64 "$daemon" dbus
done
guest=$WORK/guest
[[ -e $guest/unpacked && ! $(find "$guest"{,-*}/wanted -newer "$guest/unpacked") ]] && exit

root=$guest/root.new
rm -rf "$root" "$guest/root"
mkdir -p "$root"/{dev,proc,run,sys,tmp,var/lib/dpkg/info}
for folder in bin lib lib64 sbin; do
    mkdir -p "$root/usr/$folder"
    ln -s "usr/$folder" "$root/$folder"
done

for package in "$guest"{,-*}/debs/*.deb; do
    name=$(dpkg-deb --field "$package" Package)
    [[ ! -e $root/var/lib/dpkg/info/$name.list ]] || continue
    case $name in
    linux-image-[0-9]* | linux-binary-[0-9]*)
        # Its drivers for NVMe and ext4 are built in, so it needs no modules and no initrd.
        dpkg-deb --fsys-tarfile "$package" | tar -xO --wildcards './boot/vmlinuz-*' >"$guest/vmlinuz"
        ;;
    linux-* | initramfs-* | *klibc* | udev | *-dev | *python*) ;;
    *)
        dpkg-deb --fsys-tarfile "$package" |
            tar -x -C "$root" --keep-directory-symlink --exclude='./usr/share/'{doc,locale,man}'/*'
        # So that the guest's dpkg knows what it has.
        { dpkg-deb --field "$package" | sed '/^Multi-Arch:/d' && printf 'Status: install ok installed\n\n'; } \
            >>"$root/var/lib/dpkg/status"
        echo /. >"$root/var/lib/dpkg/info/$name.list"
        ;;
    esac
done

cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
echo 0123456789abcdef0123456789abcdef >"$root/etc/machine-id"
mv "$root" "$guest/root"
touch "$guest/unpacked"
