#!/usr/bin/env bash
# bindings.sh FOLDER [LANGUAGE]...: builds each binding's own kind of package there.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

# A module proxy in a folder, for GOPROXY=file://FOLDER/go.
package_go() {
    local manifest module into copy
    rm -rf "$folder/go"
    for manifest in bindings/go/{,*/}go.mod; do
        module=$(sed -n 's/^module //p' "$manifest")
        into=$folder/go/$module/@v copy=$WORK/go-module.$$
        mkdir -p "$into" "$copy/$module@v$version"
        find "${manifest%/*}" -maxdepth 1 -type f ! -name 'go.work*' -exec cp -t "$copy/$module@v$version" {} +
        cp "$copy/$module@v$version/go.mod" "$into/v$version.mod"
        echo "{\"Version\": \"v$version\"}" >"$into/v$version.info"
        echo "v$version" >"$into/list"
        (cd "$copy" && zip --quiet --recurse-paths --no-dir-entries "$into/v$version.zip" .)
        rm -r "$copy"
    done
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
    # Maven lets the adapter use a jar that is not installed only if one run builds both.
    cat >"$WORK/pom.xml" <<END
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>fastclock</groupId><artifactId>all</artifactId><version>$version</version><packaging>pom</packaging>
  <modules><module>../bindings/java</module><module>../bindings/java/log4j</module></modules>
</project>
END
    quietly mvn --batch-mode --file "$WORK/pom.xml" package
    cp bindings/java/{target/fastclock,log4j/target/fastclock-log4j}"-$version"{,-sources,-javadoc}.jar "$folder"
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
