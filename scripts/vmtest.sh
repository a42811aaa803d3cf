#!/usr/bin/env bash
# Boots a Debian guest twice, under emulation and with no network, and runs tests/vm/*.bats in it.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

guest=$WORK/guest
results=$WORK/results/vm.tap
mkdir -p "$WORK/results"
echo 'not ok - the guest could not be made' >"$results"

make_disk() {
    local tests=$guest/root/vmtest units=$guest/root/etc/systemd/system

    rm -rf "$tests"
    mkdir -p "$tests"/{first,second} "$units"
    cp "$BUILD"/tests/{readers,upset} tests/vm/*.bats tests/vm/guest.bash tests/support/common.bash "$tests"
    cp tests/vm/vmtest.service "$units"
    # The same source twice, to upgrade from one to the other.
    scripts/package.sh "$guest/first" >/dev/null
    scripts/package.sh "$guest/second" +1 >/dev/null
    for version in first second; do
        cp "$guest/$version"/{fastclock,libfastclock-client1}_*.deb "$tests/$version"
    done
    rm -f "$guest/disk"
    PATH=$PATH:/usr/sbin:/sbin quietly fakeroot mke2fs -t ext4 -d "$guest/root" "$guest/disk" 600M
}

# boot NAME [KERNEL OPTION]
boot() {
    local tap=$guest/$1.tap planned

    echo "Booting the guest: $1"
    : >"$tap"
    timeout --foreground 1200 qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 1G -nodefaults -nic none \
        -display none -no-reboot -smbios type=1,product=fastclock-vmtest \
        -drive "file=$guest/disk,format=raw,if=none,id=root,snapshot=on" \
        -device nvme,drive=root,serial=root -kernel "$guest/vmlinuz" \
        -append "root=/dev/nvme0n1 rootwait rw console=ttyS0 panic=-1 quiet init=/lib/systemd/systemd \
            systemd.unit=vmtest.service fastclock_vmtest=$1 ${2:-}" \
        -serial "file:$guest/$1.console" -serial "file:$tap" || true

    tr -d '\r' <"$tap" | tee -a "$results"
    planned=$(sed -n 's/^1\.\.\([0-9]*\).*/\1/p' "$tap")
    if [[ $(grep -cE '^(not )?ok ' "$tap") != "${planned:-none}" ]]; then
        tail -n 30 "$guest/$1.console"
        echo "not ok - the $1 guest did not finish its tests" | tee -a "$results"
    fi
}

scripts/packages.sh install vmtest
[[ $(dpkg --print-architecture) == amd64 ]] || die 'vmtest needs an amd64 Debian host, whose packages make the guest'
build run -Djava=disabled -Dman=disabled
scripts/guest.sh
make_disk
: >"$results"
boot reliable tsc=reliable
boot unstable
scripts/totals.sh "$results"
