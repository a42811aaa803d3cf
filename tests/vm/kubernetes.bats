#!/usr/bin/env bats
# A cluster of one node, with a real kubelet and containerd. An application in a restricted namespace
# gets the clock from the device plugin. The tests follow on from each other.
# shellcheck source=tests/vm/guest.bash
. /vmtest/guest.bash

export KUBECONFIG=/cluster/kubeconfig HOME=/cluster
PATIENCE_S=100

# import_image NAME ENTRY-POINT FILE...: with the libraries that those files need.
import_image() {
    { printf '%s\n' "${@:2}" && { ldd "${@:2}" 2>/dev/null || true; } | grep -oP '\s\K/\S+'; } |
        sort -u | tar --create --dereference --file layer.tar --files-from - || [[ -s layer.tar ]]
    jq -n --arg entry "$2" --arg layer "sha256:$(sha256sum <layer.tar | cut -c -64)" '{os: "linux", architecture: "amd64",
        config: {Entrypoint: ([$entry] + if $entry | test("catatonit") then ["-P"] else [] end)},
        rootfs: {type: "layers", diff_ids: [$layer]}}' >config.json
    jq -n --arg name "$1" '[{Config: "config.json", RepoTags: [$name], Layers: ["layer.tar"]}]' >manifest.json
    tar --create manifest.json config.json layer.tar | ctr -n k8s.io images import -
}

start_containerd() {
    modprobe -a overlay veth
    rm -rf /var/run
    ln -s /run /var/run
    echo '127.0.0.1 localhost' >/etc/hosts
    touch /etc/resolv.conf
    ip link add node type veth peer name nowhere
    ip address add 192.0.2.1/24 dev node
    ip link set node up
    mkdir -p /etc/cni/net.d /etc/containerd
    echo '{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp",
        "ipam": {"type": "host-local", "subnet": "198.51.100.0/24"}}]}' >/etc/cni/net.d/pods.conflist
    printf '%s\n' 'version = 2' '[plugins."io.containerd.grpc.v1.cri"]' 'sandbox_image = "localhost/app:1"' \
        'cni.bin_dir = "/usr/lib/cni"' >/etc/containerd/config.toml
    systemctl start dbus containerd
    import_image localhost/app:1 /usr/bin/catatonit /vmtest/readers /bin/sh
    import_image docker.io/squat/generic-device-plugin:0.2.0 /generic-device-plugin
    ctr -n k8s.io images import /vmtest/current/*.oci.tar
}

start() {
    systemd-run --quiet --collect --unit "$1" --property Restart=on-failure --property StandardError=append:"/cluster/$1.log" "$@"
}

start_kubelet() {
    start kubelet --kubeconfig "$KUBECONFIG" --config /cluster/kubelet.json --hostname-override node --node-ip 192.0.2.1
}

start_cluster() {
    openssl ecparam -genkey -name prime256v1 -noout -out key
    echo 'secret,admin,1,system:masters' >tokens
    jq -n '{apiVersion: "v1", kind: "Config", "current-context": "it", users: [{name: "it", user: {token: "secret"}}],
        clusters: [{name: "it", cluster: {server: "https://127.0.0.1:6443", "certificate-authority": "/cluster/apiserver.crt"}}],
        contexts: [{name: "it", context: {cluster: "it", user: "it"}}]}' >kubeconfig
    jq -n '{apiVersion: "kubelet.config.k8s.io/v1beta1", kind: "KubeletConfiguration", enableServer: false,
        cgroupDriver: "cgroupfs", makeIPTablesUtilChains: false, evictionHard: {"memory.available": "1Mi"},
        imageGCHighThresholdPercent: 100}' >kubelet.json

    start etcd --data-dir /cluster/etcd --unsafe-no-fsync
    # No controller takes a new node's taint off, so it must not be put on.
    start kube-apiserver --etcd-servers http://127.0.0.1:2379 --{bind,advertise}-address=127.0.0.1 --cert-dir /cluster \
        --endpoint-reconciler-type none --token-auth-file /cluster/tokens --service-cluster-ip-range 203.0.113.0/24 \
        --service-account-{key,signing-key}-file=/cluster/key --service-account-issuer https://localhost \
        --disable-admission-plugins TaintNodesByCondition,ServiceAccount --runtime-config api/beta=false
    until kubectl get --raw /readyz >/dev/null 2>&1; do
        ((SECONDS < 300))
        sleep 3
    done
    start kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
        --controllers daemonset-controller,garbage-collector-controller
    start kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
    start_kubelet
}

setup_file() {
    "$UPSET" guard
    mkdir /cluster
    cd /cluster || return
    install_and_start
    start_containerd
    start_cluster
    kubectl create -f - <<<'{"apiVersion": "v1", "kind": "Namespace",
        "metadata": {"name": "apps", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}'
    note "the cluster took $SECONDS s to start"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || { kubectl get pods --all-namespaces; kubectl -n apps get events; tail -n 4 /cluster/*.log; }
    [[ ! ${READERS_PID:-} ]] || close_readers
}

# create_pod NAME [SED-SCRIPT]: the page's example.
create_pod() {
    example restricted.yaml containers.md
    sed "s|IMAGE|localhost/app:1|; s/^  name: app/  name: $1/; ${2:-}" restricted.yaml | kubectl -n apps create --validate=false -f -
}

is_ready() {
    kubectl -n apps wait --for condition=Ready --timeout 200s "pod/$1"
}

# in_pod NAME COMMAND...: by containerd itself, so that it goes on while the kubelet is away.
in_pod() {
    local id
    id=$(ctr -n k8s.io containers list --quiet \
        "labels.\"io.kubernetes.pod.name\"==$1,labels.\"io.cri-containerd.kind\"==container")
    ctr -n k8s.io tasks exec --exec-id "$RANDOM" "$id" "${@:2}"
}

node_offers() {
    kubectl wait --timeout 200s --for "jsonpath={.status.allocatable.fastclock/clock}=$1" node/node
}

runs_or_was_refused() {
    kubectl -n apps get --output json "pod/$1" | json_is '.status | .phase == "Running" or .reason == "UnexpectedAdmissionError"'
}

# The kubelet keeps its running pods, but refuses a new one unless the plugin has come back to it first.
restart_kubelet() {
    systemctl stop kubelet
    : >/cluster/kubelet.log
    create_pod early
    start_kubelet
    eventually runs_or_was_refused early
    note "a pod from during the restart: $(kubectl -n apps get --no-headers pod/early)"
    eventually grep 'Got registration request' /cluster/kubelet.log
    node_offers 500
}

cannot_write() {
    local before
    before=$(stat -c '%n %u %g %a' /run/fastclock{,/clock})
    create_pod "$1" "s/runAsUser: 1000/runAsUser: $2\n    fsGroup: 2000/"
    is_ready "$1"
    for file in clock new; do
        run ! in_pod "$1" /bin/sh -c "echo >>/run/fastclock/$file"
        [[ $output == *'Read-only file system'* ]]
    done
    [[ $(stat -c '%n %u %g %a' /run/fastclock{,/clock}) == "$before" ]]
}

@test "a restricted namespace refuses the host's folder, but its pod is fast by the plugin, under systemd's daemon" {
    example pod.yaml containers.md
    run -1 kubectl -n apps create --validate=false -f pod.yaml
    [[ $output == *hostPath* ]]
    kubectl -n kube-system create --validate=false -f /vmtest/device-plugin.yaml
    create_pod app
    is_ready app
    open_readers in_pod app /vmtest/readers 1 200
    eventually readers_are fast
}

@test "a pod cannot change the segment, even as the daemon's user and with an fsGroup" {
    cannot_write intruder "$(id -u fastclock)"
}

@test "time never goes back as the DaemonSet takes over, through its rolling update, and as the kubelet restarts" {
    open_readers in_pod app /vmtest/readers 1 200
    eventually readers_are fast
    systemctl disable --now fastclockd
    eventually readers_are slow
    kubectl -n kube-system create --validate=false -f /vmtest/daemonset.yaml
    kubectl -n kube-system rollout status --timeout 200s daemonset/fastclock
    eventually readers_are fast
    restarts=$(status_of .events.restarts)

    kubectl -n kube-system rollout restart daemonset/fastclock
    kubectl -n kube-system rollout status --timeout 200s daemonset/fastclock
    status_is ".events.restarts > $restarts"
    eventually readers_are fast
    restart_kubelet
    cannot_write second-intruder 60906
    eventually readers_are fast
}

@test "while the plugin is down a pod keeps the clock, and a new one waits for it" {
    open_readers in_pod app /vmtest/readers 1 200
    kubectl -n kube-system delete daemonset/fastclock-device-plugin
    node_offers 0
    eventually readers_are fast
    create_pod late
    kubectl -n apps wait --timeout 200s --for condition=PodScheduled=false pod/late
    kubectl -n kube-system create --validate=false -f /vmtest/device-plugin.yaml
    is_ready late
    eventually readers_are fast
    in_pod late /bin/sh -c '[ -s /run/fastclock/clock ]'
}
