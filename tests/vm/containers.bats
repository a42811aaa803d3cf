#!/usr/bin/env bats
# Debian 13 with podman and Docker, which run the lines of docs/containers.md. The tests follow on
# from each other.
# shellcheck source=tests/vm/guest.bash
. /vmtest/guest.bash

ROOTLESS=(setpriv --reuid user --regid user --init-groups env -C / HOME=/home/user USER=user XDG_RUNTIME_DIR=/run/user/1000)
FAST='linked go end'
PRELOADED='linked go preloaded end'

# What the engines' packages would set up, and what a guest with no network needs.
prepare_engines() {
    systemd-sysusers --inline 'u user 1000 - /home/user' 'g docker -'
    install -d -o user -g user /home/user /run/user/1000
    echo user:100000:65536 | tee /etc/subuid >/etc/subgid
    chmod u+s /usr/bin/new[ug]idmap
    modprobe -a overlay tun
    chmod 666 /dev/net/tun
    rm -rf /var/run
    ln -s /run /var/run
    touch /etc/{hosts,resolv.conf}
    mkdir -p /etc/containers/containers.conf.d /etc/docker /var/tmp
    printf '%s\n' '[containers]' 'netns = "none"' >/etc/containers/containers.conf.d/network.conf
    echo '{"bridge": "none", "iptables": false, "features": {"cdi": true}}' >/etc/docker/daemon.json
    systemctl start dbus
}

setup_file() {
    local programs=(/vmtest/{readers,restored-go,in_container.sh} /bin/{sh,grep})

    prepare_engines
    install_and_start
    { printf '%s\n' "${programs[@]}" && { ldd "${programs[@]}" || true; } | grep -oP '\s\K/\S+'; } |
        sort -u | tar --create --dereference --file /app.tar --files-from -
}

setup() {
    chmod 755 "$BATS_RUN_TMPDIR"
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || journalctl --no-pager -n 25
    [[ ! ${READERS_PID:-} ]] || close_readers
}

import_image() {
    "$@" import --change 'CMD ["/vmtest/in_container.sh"]' /app.tar localhost/app
}

# said_by EXAMPLE ENGINE...
said_by() {
    example "$1" containers.md
    sed "s|^docker |${*:2} |; s|IMAGE|localhost/app|" "$1" | sh -e
}

serves_by_mount_and_cdi() {
    import_image "$@"
    [[ $(said_by mount.sh "$@") == "$FAST" ]]
    [[ $(said_by cdi.sh "$@") == "$FAST"$'\n'"$PRELOADED" ]]
}

@test "podman: the mount and both CDI devices; and without them, the kernel's clock" {
    serves_by_mount_and_cdi podman
    [[ $(podman run --rm localhost/app) == end ]]
}

@test "rootless podman: likewise, and containers.conf" {
    serves_by_mount_and_cdi "${ROOTLESS[@]}" podman
    example containers.conf containers.md
    cp containers.conf /etc/containers/containers.conf.d/fastclock.conf
    [[ $("${ROOTLESS[@]}" podman run --rm localhost/app) == "$FAST" ]]
    rm /etc/containers/containers.conf.d/fastclock.conf
}

@test "rootless Docker: the mount" {
    # As Docker's own unit does. Under emulation, dockerd can give up on containerd's start.
    systemd-run --quiet --unit rootless-docker --property Restart=on-failure "${ROOTLESS[@]}" PATH=/usr/sbin:/usr/bin \
        /usr/share/docker.io/contrib/dockerd-rootless.sh --bridge none --iptables=false \
        --exec-opt native.cgroupdriver=cgroupfs # the user has not logged in, so has no systemd of their own
    docker=("${ROOTLESS[@]}" docker --host unix:///run/user/1000/docker.sock)
    PATIENCE_S=200 eventually test -S /run/user/1000/docker.sock
    PATIENCE_S=300 eventually "${docker[@]}" version
    import_image "${docker[@]}"
    [[ $(said_by mount.sh "${docker[@]}") == "$FAST" ]]
    systemctl stop rootless-docker
}

@test "Docker: the mount and both CDI devices" {
    systemctl start docker
    serves_by_mount_and_cdi docker
}

@test "the daemon's image runs with no root, no capability and the default filter" {
    systemctl disable --now fastclockd
    rm -rf /run/fastclock
    cp /vmtest/current/*.oci.tar .
    said_by daemon.sh docker
    PATIENCE_S=100 eventually status_is '.fast and .daemon.pid == null'
    fastclockctl status | grep 'Daemon:    in another pid namespace'
    grep -Ec '^(Uid:\s+60906\s|CapBnd:\s+0+$|Seccomp:\s+2$)' \
        "/proc/$(docker inspect --format '{{.State.Pid}}' fastclock)/status" | grep -x 3
    status_is '.utc.reason == "unsynchronised"' # so the filter allows adjtimex
}

@test "a CPU quota that starves it is named" {
    docker update --cpu-period 200000 --cpu-quota 1000 fastclock
    PATIENCE_S=200 eventually status_is '.daemon.throttling_quota_cores == 0.005 and (.advice | test("CPU quota"))'
    docker update --cpu-quota -1 fastclock
    docker logs fastclock 2>&1 | grep 'a CPU quota of 0.5% of a core'
    docker rm --force fastclock
}

@test "a cpuset of one CPU gets a warning" {
    docker run --rm --cpuset-cpus 0 localhost/fastclock:0.5.0 fastclockctl check | grep '^warn cores .*1 CPUs go unchecked'
    systemctl stop docker.socket docker containerd
}

play_daemonset() {
    podman kube play --network host --replace "$@"
    PATIENCE_S=100 eventually status_is .fast
}

@test "an unprivileged sidecar serves its pod, with nothing on the node" {
    rm -rf /run/fastclock
    podman load --input /vmtest/current/*.oci.tar
    example sidecar.yaml containers.md
    # The kubelet lets anyone write to an emptyDir, and podman does not. The app only has to stay running.
    install -d -m 1777 /run/empty
    sed -e 's|emptyDir: {medium: Memory}|hostPath: {path: /run/empty}|' \
        -e 's|^\( *\)image: IMAGE|\1image: localhost/app\n\1command: [grep, x, /dev/ptmx]|' sidecar.yaml |
        podman kube play --network none -
    PATIENCE_S=100 eventually podman exec with-clock-fastclock fastclockctl status
    [[ $(podman exec with-clock-app /vmtest/in_container.sh) == "$FAST" ]]
    podman pod rm --force --time 0 with-clock
}

@test "the DaemonSet serves the example pod, and its metrics" {
    rm -rf /run/fastclock
    podman load --input /vmtest/current/*.oci.tar
    play_daemonset /vmtest/daemonset.yaml
    example pod.yaml containers.md
    sed 's|IMAGE|localhost/app|; $a\  restartPolicy: Never' pod.yaml | podman kube play --network none -
    [[ $(podman logs --follow app-app) == "$FAST" ]]
    exec 7<>/dev/tcp/127.0.0.1/9476
    printf 'GET /metrics HTTP/1.0\r\n\r\n' >&7
    grep -x 'fastclock_daemon_up 1' <&7
}

@test "the container's daemon is replaced, with new settings, under a running client" {
    open_readers podman run --rm --interactive --name client --volume /run/fastclock:/run/fastclock:ro \
        localhost/app /vmtest/readers 1 20
    PATIENCE_S=100 eventually readers_are fast
    # shellcheck disable=SC2016
    fastclockctl clients --json | json_is --arg id "$(podman inspect --format '{{.Id}}' client)" \
        'any(.clients[]; .container == $id[:12] and .name == "readers")'
    run -1 podman run --rm --volume /run/fastclock:/run/fastclock localhost/fastclock:0.5.0
    [[ $output == *'another fastclockd is publishing'* ]]

    sed 's/History=1min/Epoch=100ms/' /vmtest/daemonset.yaml >changed.yaml
    play_daemonset changed.yaml
    eventually status_is '.events.restarts >= 1 and .daemon.epoch_ns > 45e6'
    eventually readers_are fast
}
