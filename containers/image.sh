#!/usr/bin/env bash
# image.sh BUILD VERSION ARCHIVE: an OCI image of the daemon and the tool, from a build's programs and
# this host's libraries. It has one layer and no base image. Docker and podman both load the archive.
set -euo pipefail

user=60906 # as in daemonset.yaml; in a range that systemd leaves unused
name=localhost/fastclock:$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/root image=$scratch/image
umask 022

make_root() {
    local file package

    # chown is for the DaemonSet, which must take over a folder that the kubelet has made for root.
    install -D --strip -t "$root/usr/bin" "$1/daemon/fastclockd" "$1/ctl/fastclockctl" /bin/chown
    for file in /bin/chown $(ldd "$root"/usr/bin/* | grep -oP '\s\K/\S+' | sort -u); do
        [[ $file == /bin/* ]] || install -D "$file" "$root$file"
        package=$(dpkg-query --search "*$(realpath "$file" | sed 's|^/usr||')" | sed 's/:.*//;q')
        install -D -m 644 -t "$root/usr/share/doc/$package" "/usr/share/doc/$package/copyright"
    done
    install -D -m 644 {,"$root"}/usr/lib/locale/C.utf8/LC_CTYPE
    mkdir -p "$root"/{etc/fastclock,run/fastclock}
    echo "fastclock:x:$user:$user::/:/nonexistent" >"$root/etc/passwd"
    echo "fastclock:x:$user:" >"$root/etc/group"
}

pack() {
    tar --create --sort name --owner 0 --group 0 --numeric-owner --mtime "@${SOURCE_DATE_EPOCH:-0}" "$@"
}

# add_blob MEDIA-TYPE: stores its input, and prints the descriptor.
add_blob() {
    local digest

    cat >"$scratch/blob"
    digest=$(sha256sum <"$scratch/blob" | cut -c -64)
    jq -n --arg type "application/vnd.oci.image.$1" --arg digest "sha256:$digest" \
        --argjson size "$(stat -c %s "$scratch/blob")" '{mediaType: $type, $digest, $size}'
    mv "$scratch/blob" "$image/blobs/sha256/$digest"
}

make_root "$1"
mkdir -p "$image/blobs/sha256"
layer=$(pack -C "$root" . | add_blob layer.v1.tar)
config=$(jq -n --argjson layer "$layer" --arg user "$user:$user" --arg architecture "$(dpkg --print-architecture)" \
    '{os: "linux", $architecture, config: {User: $user, Env: ["PATH=/usr/bin"], Cmd: ["fastclockd"]},
      rootfs: {type: "layers", diff_ids: [$layer.digest]}}' | add_blob config.v1+json)
manifest=$(jq -n --argjson layer "$layer" --argjson config "$config" \
    '{schemaVersion: 2, mediaType: "application/vnd.oci.image.manifest.v1+json", $config, layers: [$layer]}')

add_blob manifest.v1+json <<<"$manifest" | jq --arg name "$name" '{schemaVersion: 2, manifests: [. + {annotations:
    {"org.opencontainers.image.ref.name": $name, "io.containerd.image.name": $name}}]}' >"$image/index.json"
echo '{"imageLayoutVersion": "1.0.0"}' >"$image/oci-layout"
# Docker's own index, without which it loads an OCI archive only into containerd's store.
jq --arg name "$name" 'def path: "blobs/" + (.digest | sub(":"; "/"));
    [{Config: (.config | path), RepoTags: [$name], Layers: (.layers | map(path))}]' <<<"$manifest" >"$image/manifest.json"
pack --file "$3" -C "$image" blobs index.json manifest.json oci-layout
