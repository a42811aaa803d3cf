#!/usr/bin/env bash
# vmtest.sh [GUEST]...: boots a Debian guest for each of tests/vm/*.bats, under emulation and with
# no network, and runs that file in it.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

declare -A kernel_options=(
    [reliable]='tsc=reliable'
    [synced]='tsc=reliable'
    [unstable]='possible_cpus=1100'
    [hardened]='tsc=reliable isolcpus=1'
    # Told a rate 3% too high, the kernel first takes the TSC and then demotes it.
    [lowres]="highres=off nohz=off tsc_early_khz=$(awk '/^bogomips/ { print int($3 * 515); exit }' /proc/cpuinfo)"
)
# The kernel takes the counters of other makers' emulated CPUs to be unsynchronised from the start.
declare -A cpu_options=([lowres]=',vendor=GenuineIntel')
guests=("$@")
(($# > 0)) || guests=(reliable synced unstable hardened lowres)
for name in "${guests[@]}"; do
    [[ -v kernel_options[$name] ]] || die "no guest is called $name"
done

guest=$WORK/guest
results=$WORK/results/vm.tap
mkdir -p "$WORK/results"
echo 'not ok - the guest could not be made' >"$results"

make_disk() {
    local tests=$guest/root/vmtest units=$guest/root/etc/systemd/system

    rm -rf "$tests"
    mkdir -p "$tests"/{0.1,0.2,current} "$units"
    cp "$BUILD"/tests/{hog,readers,truth,upset} tests/vm/*.bats tests/vm/guest.bash tests/support/common.bash "$tests"
    cp tests/vm/vmtest.service "$units"
    scripts/release.sh debs
    scripts/release.sh build
    for release in 0.1 0.2; do
        cp "$WORK/release/$release"/{build/tests/readers,{fastclock,libfastclock-client1}_*.deb} "$tests/$release"
    done
    scripts/package.sh "$guest/packages" deb rpm >/dev/null
    cp "$guest"/packages/{fastclock,libfastclock-client1}{_*.deb,-[0-9]*.x86_64.rpm} "$tests/current"
    rm -f "$guest/disk"
    PATH=$PATH:/usr/sbin:/sbin quietly fakeroot mke2fs -t ext4 -d "$guest/root" "$guest/disk" 600M
}

# boot NAME
boot() {
    local tap=$guest/$1.tap planned

    echo "Booting the guest: $1"
    : >"$tap"
    timeout --foreground 1800 qemu-system-x86_64 -accel tcg -cpu "max${cpu_options[$1]:-}" -smp 2 -m 1G \
        -nodefaults -nic none -display none -no-reboot -smbios type=1,product=fastclock-vmtest \
        -drive "file=$guest/disk,format=raw,if=none,id=root,snapshot=on" \
        -device nvme,drive=root,serial=root -kernel "$guest/vmlinuz" \
        -append "root=/dev/nvme0n1 rootwait rw console=ttyS0 panic=-1 quiet init=/lib/systemd/systemd \
            systemd.unit=vmtest.service fastclock_vmtest=$1 ${kernel_options[$1]}" \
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
for name in "${guests[@]}"; do
    boot "$name"
done
scripts/totals.sh "$results"
