#!/usr/bin/env bats
# The Debian and RPM packages. ./dev vmtest installs, upgrades and removes these very files.

PACKAGES=$SOURCE/build-dev/tested-packages

setup_file() {
    "$SOURCE/scripts/package.sh" "$PACKAGES" deb rpm
}

setup() {
    cd "$PACKAGES" || return
}

@test "the Debian packages are clean under lintian" {
    ls fastclock_*.deb libfastclock-client1_*.deb libfastclock-client-dev_*.deb
    lintian --profile debian --allow-root --fail-on error,warning fastclock_*.changes
}

@test "the RPM packages are clean under rpmlint" {
    ls fastclock-[0-9]*.src.rpm libfastclock-client1-*.rpm libfastclock-client-devel-*.rpm
    rpmlint --strict --config "$SOURCE/rpm/rpmlint.toml" ./*.rpm
}

@test "the library's package holds nothing that another soname's would" {
    for files in "$(dpkg -c libfastclock-client1_*.deb)" "$(rpm -qlp libfastclock-client1-*.rpm)"; do
        [[ $files == *libfastclock-client.so.1* && $files != *preload* ]]
    done
}

@test "both kinds have the jar, with a library for each architecture" {
    dpkg -x libfastclock-java_*.deb "$BATS_TEST_TMPDIR/deb"
    mkdir "$BATS_TEST_TMPDIR/rpm"
    rpm2archive - <"$(echo libfastclock-java-*.rpm)" | tar -xz -C "$BATS_TEST_TMPDIR/rpm"
    for kind in deb rpm; do
        [[ $(unzip -l "$BATS_TEST_TMPDIR/$kind/usr/share/java/fastclock.jar" | grep -c 'libfastclock-jni.so') == 2 ]]
    done
}

@test "every package and binding has the project's version" {
    version=$(meson introspect --projectinfo "$BUILD" | jq -r .version)
    ls "fastclock_${version}_"*.deb "fastclock-$version-"*.src.rpm
    for file in include/fastclock.h bindings/{rust/Cargo.toml,python/pyproject.toml,java/pom.xml,cmake/CMakeLists.txt} docs/java.md; do
        grep -qF "$version" "$SOURCE/$file"
    done
}
