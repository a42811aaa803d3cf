#!/usr/bin/env bash
# packages.sh list|install TASK: the Debian packages that a task needs, beyond the essential ones.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

run=(gcc libc6-dev meson ninja-build pkgconf libevent-dev libinih-dev libjson-c-dev libsystemd-dev liburing-dev)
java=(default-jdk-headless maven)
# A toolchain that is there already is kept, wherever it came from. Debian 12's own Rust is too old.
toolchains=("${java[@]}" gcc-aarch64-linux-gnu libc6-dev-arm64-cross python3-dev python3-venv unzip zip)
command -v go >/dev/null || toolchains+=(golang-go)
if ! command -v cargo >/dev/null; then
    if grep -qs bookworm /etc/os-release; then
        toolchains+=(cargo-web rust-web-clippy rustfmt-web)
    else
        toolchains+=(cargo rust-clippy rustfmt)
    fi
fi
fuzz=("${run[@]}" clang libclang-rt-dev)
package=("${run[@]}" "${toolchains[@]}" build-essential debhelper dpkg-dev fakeroot git jq rpm rpmlint scdoc)
bench=("${run[@]}" "${toolchains[@]}" g++ gnuplot-nox libabsl-dev libbenchmark-dev libspdlog-dev git time)
vmtest=("${package[@]}" cpio debian-archive-keyring e2fsprogs jq kmod libcmocka-dev g++-aarch64-linux-gnu qemu-{efi-aarch64,user,utils} qemu-system-{arm,x86})
test=("${run[@]}" bats g++ jq libcmocka-dev mount procps python3 strace)
ci=(
    "${test[@]}" "${fuzz[@]}" "${package[@]}" "${bench[@]}"
    abigail-tools binutils bsdutils checkstyle clang-format clang-tidy cmake faketime flake8
    libcap2-bin libgtest-dev libjemalloc2 lintian make musl-tools mypy openssl
    python3-{numpy,pytest,pytest-xdist,structlog} shellcheck spin systemd valgrind xxd
    g++-aarch64-linux-gnu gcc-arm-linux-gnueabihf libc6-dev-armhf-cross qemu-user
)

case $2 in
run) wanted=("${run[@]}") ;;
soak) wanted=("${run[@]}" "${toolchains[@]}") ;;
fuzz) wanted=("${fuzz[@]}") ;;
package) wanted=("${package[@]}") ;;
bench) wanted=("${bench[@]}") ;;
vmtest) wanted=("${vmtest[@]}") ;;
test) wanted=("${test[@]}") ;;
ci) wanted=("${ci[@]}") ;;
*) die "no task is called $2" ;;
esac
mapfile -t wanted < <(printf '%s\n' "${wanted[@]}" | sort -u)

if [[ $1 == list ]]; then
    printf '%s\n' "${wanted[@]}"
    exit
fi
if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. If the task fails, install your equivalents of: ${wanted[*]}"
    exit
fi

missing=()
for name in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null) =~ (^|$'\n')installed ]] ||
        missing+=("$name")
done
((${#missing[@]} > 0)) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
echo "Installing ${missing[*]}"
# One unreachable source need not stop the install. No recommendations: systemd's is a time daemon.
quietly "${as_root[@]}" apt-get update || true
quietly "${as_root[@]}" apt-get install --yes --no-install-recommends "${missing[@]}"
