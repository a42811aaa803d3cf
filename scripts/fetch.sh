#!/usr/bin/env bash
# Fetches what tests need but the machine must not have installed, once, into build-dev/.
#   fetch.sh debs NAME ARCHITECTURE PACKAGE...  those and all they depend on, in NAME/debs/;
#                                               from Debian's $SUITES if that is set
#   fetch.sh promtool                           without the Prometheus service that comes with it
#   fetch.sh conda NAME PACKAGE...              from conda-forge, in conda/NAME/
#   fetch.sh kubernetes                         its programs and etcd, in conda/kubernetes/
#   fetch.sh jars                               those of tests/java/pom.xml
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

# An apt of its own, which believes that nothing is installed. It needs no root.
private_apt() {
    local state=$WORK/apt-$1${SUITES:+-${SUITES##* }} options suite
    options=(
        -o "APT::Architecture=$1" -o "APT::Architectures::=$1" -o Debug::NoLocking=true
        -o "APT::Sandbox::User=$(id -un)" -o "Dir::State::Lists=$state/lists"
        -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
    )
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    touch "$state/status"
    rm -f "$state/sources.list"
    # shellcheck source=/dev/null
    if [[ ${SUITES:-} ]]; then
        for suite in $SUITES; do
            echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian $suite main"
        done >"$state/sources.list"
    elif [[ $1 != amd64 && $(. /etc/os-release && echo "$ID") == ubuntu ]]; then
        # Ubuntu keeps its other architectures on another host.
        echo "deb http://ports.ubuntu.com $(. /etc/os-release && echo "$VERSION_CODENAME") main universe" \
            >"$state/sources.list"
    fi
    [[ ! -e $state/sources.list ]] ||
        options+=(-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null)
    apt-get "${options[@]}" update >"$state/update.log" 2>&1 || true
    quietly apt-get "${options[@]}" "${@:2}"
}

case $1 in
debs)
    folder=$WORK/$2
    [[ -f $folder/wanted && $(cat "$folder/wanted") == "${*:3}" ]] && exit
    rm -rf "$folder"
    mkdir -p "$folder/debs/partial"
    private_apt "$3" -o "Dir::Cache::archives=$folder/debs" install --yes --download-only \
        --no-install-recommends "${@:4}"
    echo "${*:3}" >"$folder/wanted"
    ;;
promtool)
    [[ -x $WORK/promtool/usr/bin/promtool ]] && exit
    mkdir -p "$WORK/promtool"
    cd "$WORK/promtool"
    # Newer releases have it in a package of its own.
    private_apt "$(dpkg --print-architecture)" download promtool 2>/dev/null ||
        private_apt "$(dpkg --print-architecture)" download prometheus
    dpkg -x prom*.deb .
    ;;
conda)
    folder=$WORK/conda/$2
    [[ -f $folder/wanted && $(cat "$folder/wanted") == "${*:3}" ]] && exit
    rm -rf "$folder"
    quietly micromamba create --yes --prefix "$folder" --override-channels --channel conda-forge "${@:3}"
    echo "${*:3}" >"$folder/wanted"
    ;;
kubernetes) exec scripts/fetch.sh conda kubernetes etcd kubernetes-{client,node,server}=1.34 ;;
jars)
    [[ $WORK/jars/fetched -nt tests/java/pom.xml ]] && exit
    rm -rf "$WORK/jars"
    quietly mvn --batch-mode --file tests/java/pom.xml "-DoutputDirectory=$WORK/jars" \
        "-DmarkersDirectory=$WORK/jars" org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies
    touch "$WORK/jars/fetched"
    ;;
*) die "cannot fetch $1" ;;
esac
