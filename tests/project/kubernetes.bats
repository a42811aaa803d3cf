#!/usr/bin/env bats
# A real kube-apiserver, on loopback and with no node, judges the manifests.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

start_api_server() {
    local etcd peer api

    read -r etcd peer api < <(free_ports 3)
    etcd --data-dir "$DIRECTORY/etcd" --unsafe-no-fsync --listen-peer-urls "http://127.0.0.1:$peer" \
        --{listen,advertise}-client-urls="http://127.0.0.1:$etcd" >/dev/null 2>&1 3>&- &
    openssl genrsa -out key 2048
    echo 'secret,admin,1,system:masters' >tokens
    kube-apiserver --etcd-servers "http://127.0.0.1:$etcd" --{bind,advertise}-address=127.0.0.1 --secure-port "$api" \
        --endpoint-reconciler-type none --cert-dir . --token-auth-file tokens --service-cluster-ip-range 10.0.0.0/24 \
        --service-account-{key,signing-key}-file=key --service-account-issuer https://localhost >server.log 2>&1 3>&- &
    KUBECTL=(env "HOME=$PWD" KUBECONFIG=/dev/null no_proxy=127.0.0.1 kubectl --server "https://127.0.0.1:$api"
        --certificate-authority apiserver.crt --token secret)
    PATIENCE_S=200 eventually "${KUBECTL[@]}" create serviceaccount default
}

@test "kube-apiserver accepts the DaemonSets and the example pod, with no warning, and refuses a misspelling" {
    command -v micromamba >/dev/null || skip 'needs micromamba, to fetch kube-apiserver'
    "$SOURCE/scripts/fetch.sh" kubernetes
    PATH=$SOURCE/build-dev/conda/kubernetes/bin:$PATH
    start_api_server
    example pod.yaml docs/containers.md
    "${KUBECTL[@]}" apply --warnings-as-errors -f "$SOURCE"/containers/daemonset.yaml -f "$SOURCE"/containers/device-plugin.yaml -f pod.yaml
    sed 's/livenessProbe/livelinessProbe/' "$SOURCE/containers/daemonset.yaml" >misspelt.yaml
    run -1 "${KUBECTL[@]}" apply -f misspelt.yaml
    [[ $output == *'unknown field'* ]]
}
