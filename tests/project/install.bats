#!/usr/bin/env bats
# A plain installation outside the checkout, and every example in the docs built against it.
# shellcheck source=tests/support/common.bash
. "$SOURCE/tests/support/common.bash"

PREFIX=$BATS_FILE_TMPDIR/prefix
export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig LD_LIBRARY_PATH=$PREFIX/lib
WARNINGS=(-Wall -Wextra -Werror)

setup_file() {
    meson setup "$BATS_FILE_TMPDIR/build" "$SOURCE" --prefix "$PREFIX"
    meson install -C "$BATS_FILE_TMPDIR/build"
}

start_installed_daemon() {
    launch "$PREFIX/sbin/fastclockd" --config /dev/null
}

# compile COMPILER SOURCE [PACKAGE]...
compile() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs fastclock-client "${@:3}")
    clang-format "--style=file:$SOURCE/.clang-format" --dry-run --Werror "$2"
    "$1" "${WARNINGS[@]}" "$2" "${flags[@]}" -o example
}

@test "the default build is optimised, and installs everything" {
    meson introspect --buildoptions "$BATS_FILE_TMPDIR/build" | json_is 'map(select(.name == "optimization").value) == ["2"]'
    cd "$PREFIX"
    ls lib/systemd/system/fastclockd.service lib/sysusers.d/fastclock.conf share/java/fastclock.jar \
        share/bash-completion/completions/fastclockctl share/man/man{1/fastclockctl.1,3/fastclock.3,5/fastclockd.conf.5,8/fastclockd.8}
    [[ $(bin/fastclockctl run printenv LD_PRELOAD) == "$PREFIX/lib/libfastclock-preload.so" ]]
}

# is_fast_alone PROGRAM: built from embedder.c.
is_fast_alone() {
    need_counter_clocksource
    [[ $("$1") == 'fast, embedded' ]]
}

@test "the README's first example builds by its commands, in a home folder" {
    make_upstream upstream
    cd upstream
    example first.c README.md
    example first.sh README.md
    clang-format "--style=file:$SOURCE/.clang-format" --dry-run --Werror first.c
    # shellcheck disable=SC2016
    echo 'cc tests/hosts/embedder.c $(pkg-config --cflags --libs fastclock-embedded) -o embedder' >>first.sh
    HOME=$PWD/home bash -e first.sh
    tells_the_time ./a.out
    is_fast_alone ./embedder
}

@test "hello.c builds through pkg-config, shared and static" {
    start_installed_daemon
    example hello.c docs/using.md
    compile cc hello.c
    tells_the_time ./example
    read -ra flags < <(pkg-config --static --cflags --libs fastclock-client)
    cc -static -O2 -Wl,--gc-sections hello.c "${flags[@]}" -o example
    tells_the_time ./example
    cc -O2 -Wl,--gc-sections hello.c "-I$PREFIX/include" "$PREFIX/lib/libfastclock-client.a" -o example
    is_tiny example
}

@test "a program builds through CMake's find_package, shared and static" {
    example hello.c docs/using.md
    example CMakeLists.txt docs/using.md
    unset LD_LIBRARY_PATH
    for target in client client_static; do
        sed -i "s/fastclock::client)/fastclock::$target)/" CMakeLists.txt
        cmake -B build "-DCMAKE_PREFIX_PATH=$PREFIX"
        cmake --build build
        tells_the_time build/hello
    done
    ldd build/hello | lacks fastclock
    cp "$SOURCE/tests/hosts/embedder.c" hello.c
    sed -i 's/fastclock::client_static/fastclock::embedded/' CMakeLists.txt
    cmake --build build
    is_fast_alone build/hello
    sed -i 's/fastclock REQUIRED/fastclock 99 REQUIRED/' CMakeLists.txt
    run ! cmake -B build
}

@test "a program builds through FetchContent from a git URL, and is fast with nothing installed" {
    make_upstream upstream
    cp "$SOURCE/tests/system/probe.c" hello.c
    example CMakeLists.txt docs/using.md
    example fetch.cmake docs/using.md
    sed -i "s|https://[^ ]*|file://$PWD/upstream|" fetch.cmake
    sed -i 's/find_package.*/include(fetch.cmake)/' CMakeLists.txt
    unset PKG_CONFIG_PATH LD_LIBRARY_PATH
    cmake -B build
    cmake --build build
    start_installed_daemon
    [[ $(build/hello) == fast* ]]
    example hello.c docs/using.md
    cmake -B build -DCMAKE_EXE_LINKER_FLAGS=-Wl,--gc-sections
    cmake --build build
    is_tiny build/hello
    stop_daemon
    cp "$SOURCE/tests/hosts/embedder.c" hello.c
    sed -i 's/fastclock::client/fastclock::embedded/' CMakeLists.txt
    cmake --build build
    is_fast_alone build/hello
}

@test "a program builds as a Meson subproject from a git URL, with nothing but libc" {
    make_upstream upstream
    mkdir subprojects
    example hello.c docs/using.md
    example meson.build docs/using.md
    example fastclock.wrap docs/using.md
    sed "s|^url = .*|url = file://$PWD/upstream|" fastclock.wrap >subprojects/fastclock.wrap
    unset PKG_CONFIG_PATH LD_LIBRARY_PATH
    PKG_CONFIG_LIBDIR=/nonexistent meson setup build
    ninja -C build
    tells_the_time build/hello
    [[ ! -e build/subprojects/fastclock/daemon ]]
    meson setup static --default-library static -Dc_link_args=-Wl,--gc-sections --buildtype release
    ninja -C static hello
    is_tiny static/hello
    cp "$SOURCE/tests/hosts/embedder.c" hello.c
    sed -i "s/'fastclock-client'/'fastclock-embedded'/" meson.build
    ninja -C static hello
    is_fast_alone static/hello
}

@test "the C and C++ examples" {
    start_installed_daemon
    example stages.c docs/using.md
    compile cc stages.c
    example timers.c docs/using.md
    compile cc timers.c
    tells_the_time ./example
    example timeout_test.c docs/using.md
    compile cc timeout_test.c
    ./example
    for name in backend saving; do
        example "$name.c" docs/conversion.md
        compile cc "$name.c"
        with_no_missed_epoch tells_the_time ./example
    done
    example commit.c docs/true-time.md
    compile cc commit.c
    run -0 ./example
    [[ $output =~ ^(refused|committed|timed) ]]
    example chrono.cpp docs/using.md
    compile c++ chrono.cpp
    tells_the_time ./example
}

@test "the installed jar is fast" {
    start_installed_daemon
    example Hello.java docs/java.md
    eventually sh -c "java -cp '$PREFIX/share/java/fastclock.jar' Hello.java | grep ^fast"
}

# The ring holds the present epoch and one neighbour, which is usually the next, and so has not begun.
prints_the_epochs_of_now() {
    local before after begin length
    before=$(date +%s%N)
    "$@" | tee epochs
    after=$(date +%s%N)
    [[ -s epochs ]]
    while read -r begin _ length _; do
        ((length > 7000000 && length < 17000000))
        ((begin > before - 2 * length && begin < after + length))
    done <epochs
}

@test "the reader written from the layout's page" {
    start_installed_daemon
    example reader.py docs/segment.md
    flake8 --max-line-length 100 reader.py
    mypy --strict reader.py
    with_no_missed_epoch prints_the_epochs_of_now python3 reader.py
}
