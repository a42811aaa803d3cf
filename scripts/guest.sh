#!/usr/bin/env bash
# guest.sh SYSTEM: unpacks a small Debian into build-dev/guest/SYSTEM/root, with no chroot, no mount and
# no package's script.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

base=(
    base-files base-passwd bash bats coreutils dash diffutils dpkg findutils grep gzip init-system-helpers jq
    kmod libc-bin libevent-dev libinih-dev libjson-c-dev liburing-dev perl-base sed systemd tar util-linux
)
guest=$WORK/guest/$1

architecture=amd64

# fetch SUITES NAME PACKAGE...
fetch() {
    SUITES=$1 scripts/fetch.sh debs "${guest#"$WORK"/}/$2" "$architecture" "${@:3}"
}

# Debian 13's linuxptp on one of Debian 12's kernels, for which this machine's compiler can build a module.
# fetch_for_ptp SUITES
fetch_for_ptp() {
    fetch trixie base "${base[@]}" acl chrony dbus iproute2 linuxptp tzdata udev
    fetch "$1" linux -t "${1##* }" linux-{image,headers}-cloud-amd64
    find "$guest/linux/debs" -name '*.deb' ! -name 'linux-[hik]*' -delete
}

# The headers' own Makefile looks for the rest of them in /usr/src, so the common one is called.
build_ptp_cards() {
    local module=$guest/module headers=$guest/root/usr/src/linux-headers

    [[ ! $guest/root/ptp_cards.ko -nt tests/vm/ptp_cards.c ]] || return 0
    rm -rf "$module"
    install -D -t "$module" tests/vm/ptp_cards.c
    echo 'obj-m := ptp_cards.o' >"$module/Kbuild"
    quietly make -C "$headers"-*-common "O=$(echo "$headers"-*-cloud-amd64)" "M=$module" CC=gcc \
        CONFIG_DEBUG_INFO_BTF_MODULES= KCFLAGS=-Werror modules
    cp "$module/ptp_cards.ko" "$guest/root"
}

[[ $1 != ptp* ]] || trap '(($? != 0)) || build_ptp_cards' EXIT
case $1 in
ptp) fetch_for_ptp 'bookworm bookworm-backports' ;;
ptp-old) fetch_for_ptp bookworm ;;
bookworm)
    fetch bookworm base "${base[@]}" linux-image-cloud-amd64 rpm tzdata
    # The time daemons conflict as packages, but their files do not.
    for daemon in chrony ntpsec systemd-timesyncd; do
        fetch bookworm "$daemon" "$daemon" dbus
    done
    ;;
trixie)
    fetch trixie base "${base[@]}" linux-image-cloud-amd64 criu python3-minimal \
        catatonit crun dbus docker-cli docker.io iproute2 podman procps rootlesskit slirp4netns uidmap
    ;;
kubernetes) fetch trixie base "${base[@]}" linux-image-cloud-amd64 catatonit containerd containernetworking-plugins dbus iproute2 mount openssl ;;
arm64) architecture=arm64 && fetch trixie base "${base[@]}" linux-image-arm64-16k ;;
vmclock) fetch 'trixie trixie-backports' base "${base[@]}" linux-image-cloud-amd64/trixie-backports chrony dbus udev ;;
*) die "no guest's system is called $1" ;;
esac
[[ -e $guest/unpacked && ! $(find "$guest"/*/wanted -newer "$guest/unpacked") ]] && exit

root=$guest/root.new
rm -rf "$root" "$guest/root"
mkdir -p "$root"/{dev,proc,run,sys,tmp,var/lib/dpkg/info}
for folder in bin lib lib64 sbin; do
    mkdir -p "$root/usr/$folder"
    ln -s "usr/$folder" "$root/$folder"
done

for package in "$guest"/*/debs/*.deb; do
    name=$(dpkg-deb --field "$package" Package)
    [[ ! -e $root/var/lib/dpkg/info/$name.list ]] || continue
    case $1:$name in
    *:initramfs-* | *:dracut* | *klibc* | [!vp]*:udev | *-dev | *:linux-libc* | bookworm:*python*) continue ;;
    esac
    dpkg-deb --fsys-tarfile "$package" |
        tar -x -C "$root" --keep-directory-symlink --exclude='./usr/share/'{doc,locale,man}'/*' --exclude='*/kernel/drivers/gpu/*'
    # So that the guest's dpkg knows what it has.
    { dpkg-deb --field "$package" | sed '/^Multi-Arch:/d' && printf 'Status: install ok installed\n\n'; } \
        >>"$root/var/lib/dpkg/status"
    echo /. >"$root/var/lib/dpkg/info/$name.list"
done

# Its drivers for NVMe and ext4 are built in, so it needs no initrd.
mv "$(find "$root"/{boot,usr/lib/modules} -name 'vmlinuz*' -type f -print -quit)" "$guest/vmlinuz"
if [[ $1 == arm64 ]]; then
    rm -r "$root/usr/lib/modules" # it needs none, and runs from memory
else
    PATH=$PATH:/usr/sbin:/sbin depmod --basedir "$root" "$(basename "$root"/usr/lib/modules/*)"
fi
cp "$root/usr/share/base-passwd/passwd.master" "$root/etc/passwd"
cp "$root/usr/share/base-passwd/group.master" "$root/etc/group"
echo 0123456789abcdef0123456789abcdef >"$root/etc/machine-id"
mv "$root" "$guest/root"
touch "$guest/unpacked"
