#!/usr/bin/env bats
# A plain installation outside the checkout, and every example in the docs built against it.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

PREFIX=$BATS_FILE_TMPDIR/prefix
export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig LD_LIBRARY_PATH=$PREFIX/lib
WARNINGS=(-Wall -Wextra -Werror)

setup_file() {
    meson setup "$BATS_FILE_TMPDIR/build" "$SOURCE" --prefix "$PREFIX" --libdir lib
    meson install -C "$BATS_FILE_TMPDIR/build"
}

start_installed_daemon() {
    launch "$PREFIX/sbin/fastclockd" --config /dev/null
}

# The output holds a time in nanoseconds, within a minute of now.
tells_the_time() {
    local ns
    ns=$("$@" | grep -oE '[0-9]{19}' | sed -n 1p)
    ((ns <= $(date +%s%N) && ns > $(date +%s%N) - 60000000000))
}

# compile COMPILER SOURCE [PACKAGE]...
compile() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs fastclock-client "${@:3}")
    clang-format "--style=file:$SOURCE/.clang-format" --dry-run --Werror "$2"
    "$1" "${WARNINGS[@]}" "$2" "${flags[@]}" -o example
}

@test "the default build is optimised, and installs everything" {
    meson introspect --buildoptions "$BATS_FILE_TMPDIR/build" | jq -e '.[] | select(.name == "optimization").value == "2"'
    cd "$PREFIX"
    ls lib/systemd/system/fastclockd.service lib/sysusers.d/fastclock.conf share/java/fastclock.jar \
        share/bash-completion/completions/fastclockctl share/man/man{1/fastclockctl.1,3/fastclock.3,5/fastclockd.conf.5,8/fastclockd.8}
    [[ $(bin/fastclockctl run printenv LD_PRELOAD) == "$PREFIX/lib/libfastclock-preload.so" ]]
}

@test "the README's example builds through pkg-config, shared and static" {
    start_installed_daemon
    example hello.c README.md
    compile cc hello.c
    tells_the_time ./example
    read -ra flags < <(pkg-config --static --cflags --libs fastclock-client)
    cc -static hello.c "${flags[@]}" -o example
    tells_the_time ./example
}

@test "it builds through CMake" {
    example hello.c README.md
    example CMakeLists.txt docs/using.md
    cmake -B build && cmake --build build
    tells_the_time build/hello
}

@test "it builds as a Meson subproject from a git URL, with nothing but libc" {
    mkdir upstream subprojects
    tar -c -C "$SOURCE" --exclude=./.git --exclude='./build*' . | tar -x --no-same-owner -C upstream
    git -C upstream init --quiet --initial-branch main
    git -C upstream add .
    git -C upstream -c user.name=test -c user.email=test@localhost commit --quiet --message copy

    example hello.c README.md
    example meson.build docs/using.md
    example fastclock.wrap docs/using.md
    sed "s|^url = .*|url = file://$PWD/upstream|" fastclock.wrap >subprojects/fastclock.wrap
    unset PKG_CONFIG_PATH LD_LIBRARY_PATH
    PKG_CONFIG_LIBDIR=/nonexistent meson setup build
    ninja -C build
    tells_the_time build/hello
    [[ ! -e build/subprojects/fastclock/daemon ]]
}

@test "the C, C++ and spdlog examples" {
    start_installed_daemon
    example timers.c docs/using.md
    compile cc timers.c
    tells_the_time ./example
    example timeout_test.c docs/using.md
    compile cc timeout_test.c
    ./example
    example chrono.cpp docs/using.md
    compile c++ chrono.cpp
    tells_the_time ./example
    example logging.cpp docs/using.md
    compile c++ logging.cpp spdlog
    tells_the_time ./example
}

@test "the Java and OpenTelemetry examples" {
    start_installed_daemon
    jars=".:$PREFIX/share/java/fastclock.jar:$SOURCE/build-dev/jars/*"
    for class in Hello Tracing; do
        example "$class.java" docs/using.md
        checkstyle -c "$SOURCE/tests/java/checkstyle.xml" "$class.java"
        javac -proc:none -Xlint:all,-classfile -Werror -cp "$jars" "$class.java"
        tells_the_time java -cp "$jars" "-Djava.library.path=$PREFIX/lib/jni" "$class"
    done
}

python_example() {
    example "$1" "$2"
    flake8 --max-line-length 100 "$1"
    mypy --strict "$1"
    eventually tells_the_time python3 "$1"
}

@test "the FFI example, and the reader written from the layout's page" {
    start_installed_daemon
    python_example ffi.py docs/using.md
    python_example reader.py docs/segment.md
}
