#!/usr/bin/env bash
# bindings.sh FOLDER [LANGUAGE]...: builds each binding's own kind of package there.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

# A module proxy in a folder, for GOPROXY=file://FOLDER/go.
package_go() {
    local module into
    module=$(sed -n 's/^module //p' bindings/go/go.mod)
    into=$folder/go/$module/@v
    rm -rf "$folder/go" "$WORK/go-module"
    mkdir -p "$into" "$WORK/go-module/${module%/*}"
    cp -r bindings/go "$WORK/go-module/$module@v$version"
    cp bindings/go/go.mod "$into/v$version.mod"
    echo "{\"Version\": \"v$version\"}" >"$into/v$version.info"
    echo "v$version" >"$into/list"
    (cd "$WORK/go-module" && zip --quiet --recurse-paths --no-dir-entries "$into/v$version.zip" .)
}

package_rust() {
    quietly cargo package --manifest-path bindings/rust/Cargo.toml --allow-dirty --no-verify
    cp "$CARGO_TARGET_DIR/package/fastclock-$version.crate" "$folder"
}

package_python() {
    [[ -x $WORK/venv/bin/pip ]] || quietly python3 -m venv "$WORK/venv"
    quietly "$WORK/venv/bin/pip" wheel --no-deps --wheel-dir "$folder" \
        --config-settings setup-args=-Dpython.allow_limited_api=true ./bindings/python
}

package_java() {
    quietly mvn --batch-mode --file bindings/java/pom.xml package
    cp "bindings/java/target/fastclock-$version.jar" "$folder"
}

mkdir -p "$1"
folder=$(realpath "$1")
languages=("${@:2}")
((${#languages[@]} > 0)) || languages=(go rust python java)
version=$(sed -n 's/^#define FASTCLOCK_VERSION "\(.*\)"/\1/p' include/fastclock.h)
for language in "${languages[@]}"; do
    declare -F "package_$language" >/dev/null || die "there is no binding for $language"
    "package_$language"
done
