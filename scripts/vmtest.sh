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
    [criu]='tsc=reliable'
)
# The kernel takes the counters of other makers' emulated CPUs to be unsynchronised from the start.
declare -A cpu_options=([lowres]=',vendor=GenuineIntel')
# Linux 6.12 can crash when it patches its own code while another emulated CPU runs that.
declare -A qemu_options=([criu]='-smp 1')
# The others are Debian 12.
declare -A suites=([criu]=trixie)
# The tests to run on the same disk, after a reboot.
declare -A next_boots=([criu]=rebooted)

guests=("$@")
(($# > 0)) || guests=(reliable synced unstable hardened lowres criu)
for name in "${guests[@]}"; do
    [[ -v kernel_options[$name] ]] || die "no guest is called $name"
done

folder=$WORK/guest
results=$WORK/results/vm.tap
mkdir -p "$WORK/results"
echo 'not ok - the guests could not be made' >"$results"

# What every guest has in /vmtest.
gather_tests() {
    local tests=$folder/vmtest

    rm -rf "$tests"
    mkdir -p "$tests"/{0.1,0.2,current}
    cp "$BUILD"/tests/{hog,readers,restored,restored-unmodified,truth,upset} tests/vm/*.{bats,bash,py} \
        tests/support/common.bash "$tests"
    (cd tests/vm/go && CGO_ENABLED=0 go build -buildvcs=false -o "$tests/restored-go")
    scripts/release.sh debs
    scripts/release.sh build
    for release in 0.1 0.2; do
        cp "$WORK/release/$release"/{build/tests/readers,{fastclock,libfastclock-client1}_*.deb} "$tests/$release"
    done
    scripts/package.sh "$folder/packages" deb rpm >/dev/null
    cp "$folder"/packages/{fastclock,libfastclock-client1}{_*.deb,-[0-9]*.x86_64.rpm} "$tests/current"
}

# make_disk SUITE
make_disk() {
    local root=$folder/$1/root

    scripts/guest.sh "$1"
    rm -rf "$root/vmtest" "$folder/$1/disk"
    cp -r "$folder/vmtest" "$root"
    install -D -m 644 -t "$root/etc/systemd/system" tests/vm/vmtest.service
    PATH=$PATH:/usr/sbin:/sbin quietly fakeroot mke2fs -t ext4 -d "$root" "$folder/$1/disk" 1500M
}

# boot GUEST TESTS
boot() {
    local tap=$folder/$2.tap planned options

    read -ra options <<<"${qemu_options[$1]:-}"
    echo "Booting the guest: $2"
    : >"$tap"
    timeout --foreground 1800 qemu-system-x86_64 -accel tcg -cpu "max${cpu_options[$1]:-}" -smp 2 -m 1G "${options[@]}" \
        -nodefaults -nic none -display none -no-reboot -smbios type=1,product=fastclock-vmtest \
        -drive "file=$folder/$1.qcow2,if=none,id=root,cache=unsafe" \
        -device nvme,drive=root,serial=root -kernel "$folder/${suites[$1]:-bookworm}/vmlinuz" \
        -append "root=/dev/nvme0n1 rootwait rw console=ttyS0 panic=-1 quiet init=/lib/systemd/systemd \
            systemd.unit=vmtest.service fastclock_vmtest=$2 ${kernel_options[$1]}" \
        -serial "file:$folder/$2.console" -serial "file:$tap" || true

    tr -d '\r' <"$tap" | tee -a "$results"
    planned=$(sed -n 's/^1\.\.\([0-9]*\).*/\1/p' "$tap")
    if [[ $(grep -cE '^(not )?ok ' "$tap") != "${planned:-none}" ]]; then
        tail -n 30 "$folder/$2.console"
        echo "not ok - the $2 guest did not finish its tests" | tee -a "$results"
    fi
}

scripts/packages.sh install vmtest
[[ $(dpkg --print-architecture) == amd64 ]] || die 'vmtest needs an amd64 Debian host, whose apt fetches the guests'
build run -Djava=disabled -Dman=disabled
gather_tests
for suite in $(for name in "${guests[@]}"; do echo "${suites[$name]:-bookworm}"; done | sort -u); do
    make_disk "$suite"
done
: >"$results"
for name in "${guests[@]}"; do
    qemu-img create -q -f qcow2 -F raw -b "$folder/${suites[$name]:-bookworm}/disk" "$folder/$name.qcow2"
    for tests in "$name" ${next_boots[$name]:-}; do
        boot "$name" "$tests"
    done
    rm "$folder/$name.qcow2"
done
scripts/totals.sh "$results"
