#!/usr/bin/env bash
# vmtest.sh [GUEST]...: boots a Debian guest for each of tests/vm/*.bats, under emulation and with
# no network, and runs that file in it. FASTCLOCK_VM_SEEDS is a list of seeds to run each with.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

# Each guest's settings, where they are not these.
system=bookworm # see guest.sh
kernel=tsc=reliable
qemu='-cpu max -smp 2'
boots= # the tests of each boot of one disk; by default, the file of the guest's name
longest_s=1500

settings_of() {
    boots=$1
    case $1 in
    basic | reliable) ;;
    unstable) kernel=possible_cpus=1100 ;;
    hardened) kernel+=' isolcpus=1' ;;
    # Told a rate 3% too high, the kernel first takes the TSC and then demotes it. It takes the counters
    # of other makers' emulated CPUs to be unsynchronised from the start.
    lowres)
        kernel="highres=off nohz=off tsc_early_khz=$(awk '/^bogomips/ { print int($3 * 515); exit }' /proc/cpuinfo)"
        qemu='-cpu max,vendor=GenuineIntel -smp 2'
        ;;
    # One CPU, since Linux 6.12 can crash when it patches code that another emulated CPU is running.
    criu) system=trixie qemu='-cpu max' boots='criu rebooted' ;;
    containers) system=trixie qemu='-cpu max -smp 2 -accel tcg,thread=single -m 2G' ;;
    arm64) system=arm64 qemu='-cpu neoverse-n1 -smp 2 -bios /usr/share/qemu-efi-aarch64/QEMU_EFI.fd' ;;
    paused) system=vmclock qemu='-cpu max -device vmclock' ;;
    # Time goes by the instructions that have run. So idle hours pass in minutes, and a busy host cannot
    # make Kubernetes time out.
    chrony | timesyncd | ntpsec | ptp | ptp_old | kubernetes)
        kernel+=' mitigations=off' qemu='-cpu max -icount shift=0,sleep=off -rtc clock=vm' longest_s=7200
        ;;&
    # With cmpxchg16b, which Linux 6.12 uses to allocate memory, QEMU 7 can spoil the CPU's flags.
    ptp | ptp_old) system=${1/_/-} qemu=${qemu/max/max,-cx16} ;;
    kubernetes) system=$1 qemu="${qemu/max/max,-cx16} -m 3G" ;;
    chrony | timesyncd | ntpsec) ;;
    *) die "no guest is called $1" ;;
    esac
}

# The guests of the first lane are sensitive to a busy host, so the others start only after them, and
# run two at a time.
lanes=('basic reliable unstable hardened lowres' 'ntpsec kubernetes containers paused' 'ptp ptp_old chrony timesyncd criu arm64')
(($# == 0)) || lanes=("$*")
if [[ ${lanes[*]} == *kubernetes* ]] && ! command -v micromamba >/dev/null; then
    lanes=("${lanes[@]/kubernetes/}") skipped='ok - the kubernetes guest # SKIP needs micromamba, to fetch Kubernetes'
fi
read -ra guests <<<"${lanes[*]}"
systems=$(for name in "${guests[@]}"; do (settings_of "$name" && echo "$system") || exit; done | sort -u)

folder=$WORK/guest
results=$WORK/results/vm.tap
mkdir -p "$WORK/results"
echo 'not ok - the guests could not be made' >"$results"

# packages_in FOLDER FORMAT...: makes them, unless they were made from this very source, as by ./dev ci.
packages_in() {
    [[ -f $1/made && $(cat "$1/made") == "$(source_checksum) ${*:2}" ]] || scripts/package.sh "$@" >/dev/null
}

is_chosen() {
    [[ " ${guests[*]} " == *" $1 "* ]]
}

# What every guest has in /vmtest. The last release and the image take minutes, and few guests need them.
gather_tests() {
    local tests=$folder/vmtest

    rm -rf "$tests"
    mkdir -p "$tests/current"
    cp "$BUILD"/tests/{hog,readers,restored,restored-unmodified,truth,upset} tests/vm/*.{bats,bash,py,sh} \
        tests/support/common.bash docs/containers.md containers/*.yaml "$tests"
    (cd tests/vm/go && CGO_ENABLED=0 go build -buildvcs=false -o "$tests/restored-go")
    packages_in "$WORK/tested-packages" deb rpm
    cp "$WORK"/tested-packages/{fastclock,libfastclock-client1}{_*.deb,-[0-9]*.x86_64.rpm} "$tests/current"
    if is_chosen containers || is_chosen kubernetes; then
        packages_in "$folder/image" image
        cp "$folder"/image/*.oci.tar "$tests/current"
    fi
    if is_chosen reliable; then
        scripts/release.sh debs
        scripts/release.sh build
        install -D -t "$tests/release" "$WORK"/release/{build/tests/readers,{fastclock,libfastclock-client1}_*.deb}
    fi
}

# QEMU cannot save a guest that has an NVMe disk, and arm64's kernel has no driver for one built in.
runs_from_memory() {
    [[ $1 == vmclock || $1 == arm64 ]]
}

# make_disk SYSTEM
make_disk() {
    local root=$folder/$1/root

    scripts/guest.sh "$1"
    rm -rf "$root/vmtest" "$folder/$1/disk"
    cp -r "$folder/vmtest" "$root"
    install -D -m 644 -t "$root/etc/systemd/system" tests/vm/vmtest.service
    case $1 in
    vmclock) unpack_qemu_10 ;;
    kubernetes) add_kubernetes "$root" ;;
    arm64) (build_arm64 && quietly meson install -C "$BUILD" --no-rebuild --destdir "$root" &&
        cp "$BUILD"/tests/{readers,truth} "$root/usr/local/bin") ;;
    esac
    if runs_from_memory "$1"; then
        (cd "$root" && find . | cpio --quiet --create --format newc --owner 0:0) >"$folder/$1/disk"
    else
        PATH=$PATH:/usr/sbin:/sbin quietly fakeroot mke2fs -t ext4 -d "$root" "$folder/$1/disk" 2500M
    fi
}

# add_kubernetes ROOT: no registry is asked, so the device plugin is built from its source.
add_kubernetes() {
    scripts/fetch.sh kubernetes
    install -D -t "$1/usr/local/bin" "$WORK"/conda/kubernetes/bin/{etcd,kube{-apiserver,-controller-manager,-scheduler,ctl,let}}
    CGO_ENABLED=0 GOBIN=$1 quietly go install -ldflags=-s github.com/squat/generic-device-plugin@v0.0.0-20260515115838-2cc50b05d4d2
}

# Debian 12's own has no VMClock.
unpack_qemu_10() {
    SUITES='bookworm bookworm-backports' scripts/fetch.sh debs qemu amd64 -t bookworm-backports qemu-system-x86
    [[ -d $WORK/qemu/root ]] || for package in "$WORK"/qemu/debs/*.deb; do
        dpkg-deb --extract "$package" "$WORK/qemu/root"
    done
}

# stop_guest MONITOR-OUTPUT: returns once it has stopped, so that a busy host cannot shorten the pause.
stop_guest() {
    local before
    before=$(grep -ac 'status: paused' "$1" || true)
    printf '%s\n' stop 'info status'
    until (($(grep -ac 'status: paused' "$1" || true) > before)); do sleep 0.002; done
}

# obey_requests TAP MONITOR QEMU-PID: a guest asks its hypervisor for something with a line "# hypervisor: ...".
obey_requests() {
    tail --follow --lines +1 --sleep-interval 0.2 "--pid=$3" "$1" | while read -r line; do
        case $line in
        '# hypervisor: stop for '*) stop_guest "${2%.in}.out" && sleep "${line//[^0-9.]/}" && echo cont ;;
        '# hypervisor: wake'*) sleep 3 && echo system_wakeup ;;
        '# hypervisor: restore'*) printf '%s\n' stop 'savevm saved' && sleep 8 && printf '%s\n' 'loadvm saved' cont ;;
        esac
    done >"$2"
}

# emulate QEMU-OPTION...: becomes the system's QEMU, with the console and the TAP on its first two serial ports.
emulate() {
    local root=$WORK/qemu/root ports=(-serial chardev:console -serial chardev:tap) command

    case $system in
    arm64) command=(qemu-system-aarch64 -M virt) ports=(-device 'pci-serial-2x,chardev1=console,chardev2=tap') ;;
    vmclock)
        command=(env "QEMU_MODULE_DIR=$root/usr/lib/x86_64-linux-gnu/qemu" "$root/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"
            --library-path "$root/usr/lib/x86_64-linux-gnu:$root/lib/x86_64-linux-gnu" "$root/usr/bin/qemu-system-x86_64"
            -L "$root/usr/share/qemu" -L "$root/usr/share/seabios")
        ;;
    *) command=(qemu-system-x86_64) ;;
    esac
    exec timeout --foreground "$longest_s" "${command[@]}" "${ports[@]}" "$@"
}

# boot GUEST TESTS SEED
boot() {
    local tap=$folder/$2.tap monitor=$folder/$1.monitor options planned
    local disk=(-device 'nvme,drive=root,serial=root') root='root=/dev/nvme0n1 rootwait rw init'

    ! runs_from_memory "$system" || disk=(-initrd "$folder/$system/disk") root=rdinit
    read -ra options <<<"$qemu"
    : >"$tap"
    rm -f "$monitor".*
    mkfifo "$monitor.in"
    touch "$monitor.out"
    emulate "${disk[@]}" -m 1G "${options[@]}" -accel tcg -nodefaults -nic none -display none \
        -no-reboot -smbios type=1,product=fastclock-vmtest -monitor "pipe:$monitor" \
        -drive "file=$folder/$1.qcow2,if=none,id=root,cache=unsafe" -kernel "$folder/$system/vmlinuz" \
        -append "$root=/lib/systemd/systemd console=ttyS0 panic=-1 quiet systemd.unit=vmtest.service \
            fastclock_vmtest=$2 fastclock_seed=$3 $kernel" \
        -chardev "file,id=console,path=$folder/$2.console" -chardev "file,id=tap,path=$tap" &
    obey_requests "$tap" "$monitor.in" $! || true
    wait $! || true

    tr -d '\r' <"$tap"
    planned=$(sed -n 's/^1\.\.\([0-9]*\).*/\1/p' "$tap")
    if [[ $(grep -cE '^(not )?ok ' "$tap") != "${planned:-none}" ]]; then
        tail -n 30 "$folder/$2.console" | sed 's/^/# /'
        echo "not ok - the $2 guest did not finish its tests"
    fi
}

# run_guest NAME: in a subshell, for its settings.
run_guest() (
    settings_of "$1"
    for seed in ${FASTCLOCK_VM_SEEDS:-1}; do
        qemu-img create -q -f qcow2 -F raw -b "$folder/$system/disk" "$folder/$1.qcow2"
        for tests in $boots; do
            SECONDS=0
            said=$(boot "$1" "$tests" "$seed")
            printf '# The guest %s, seed %s, took %s s\n%s\n' "$tests" "$seed" "$SECONDS" "$said" | tee -a "$results"
        done
        rm "$folder/$1.qcow2"
    done
)

run_lane() {
    for name in $1; do
        run_guest "$name"
    done
}

scripts/packages.sh install vmtest
[[ $(dpkg --print-architecture) == amd64 ]] || die 'vmtest needs an amd64 Debian host, whose apt fetches the guests'
build run -Djava=disabled -Dman=disabled
gather_tests
for each in $systems; do
    make_disk "$each"
done
echo "${skipped:-}" >"$results"
run_lane "${lanes[0]}"
pids=()
for lane in "${lanes[@]:1}"; do
    run_lane "$lane" &
    pids+=($!)
done
for pid in "${pids[@]}"; do
    wait "$pid" || echo 'not ok - a guest could not be run' | tee -a "$results"
done
sed -n 's/^# \(The guest .* took\)/\1/p' "$results"
scripts/totals.sh "$results"
