#!/usr/bin/env bash
# recipes.sh BUILD FOLDER LANGUAGE: builds the examples of docs/logging.md, as they stand there, into a
# program FOLDER/LANGUAGE. tests/bench/programs/recipes.py says how such a program is run.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

BUILD=$1 program=$2/$3 folder=$2/$3-source

# take NAME...: each example, into the present folder.
take() {
    for name in "$@"; do
        write_example "$name" docs/logging.md
    done
}

# wrap COMMAND: the program is that line of shell.
wrap() {
    printf '#!/bin/sh\nexec %s "$@"\n' "$1" >"$program"
    chmod +x "$program"
}

build_cpp() {
    local conda=$WORK/conda/cpp flags
    "$SOURCE/scripts/fetch.sh" conda cpp quill=7.3 libopentelemetry-cpp=1.27
    take stamp.h quill_clock.hpp orders.hpp traced.hpp
    read -ra flags < <(pkg-config --cflags spdlog)
    printf '%s\n' -std=c++17 "-I$PWD" "-I$SOURCE/include" "-idirafter$conda/include" "${flags[@]}" >compile_flags.txt
    quietly c++ -O2 -DNDEBUG -Wall -Werror @compile_flags.txt "$SOURCE/tests/recipes/recipes.cpp" -o "$program" \
        "$SOURCE/tests/support/embed_at_load.c" "$BUILD/embedded/libfastclock-embedded.a" \
        "$BUILD/client/libfastclock-client.a" -lspdlog -lfmt "$conda"/lib/lib{opentelemetry_{trace,common,resources},stdc++}.so \
        "-Wl,-rpath,$conda/lib"
}

build_go() {
    cp "$SOURCE"/tests/recipes/go/* .
    take zerolog.go zap.go
    sed -i "s|\.\./\.\./\.\./bindings|$SOURCE/bindings|" go.mod
    CGO_ENABLED=0 quietly go build -buildvcs=false -o "$program"
}

build_java() {
    local jars="$BUILD/bindings/java/fastclock.jar:$WORK/jars/*"
    "$SOURCE/scripts/fetch.sh" jars
    take Clocks.java
    quietly javac -cp "$jars" -Xlint:all,-classfile,-path -Werror -proc:none -d adapter "$SOURCE"/bindings/java/log4j/src/main/java/*/*/*.java
    quietly javac -cp "$jars" -Xlint:all,-classfile,-path -Werror -proc:none -d . ./*.java "$SOURCE"/tests/recipes/*.java
    wrap "java -cp '$PWD:$PWD/adapter:$jars' Recipes"
}

build_rust() {
    cp -r "$SOURCE"/tests/recipes/rust/* .
    (cd src && take recipes.rs)
    sed -i "s|\.\./\.\./\.\./bindings|$SOURCE/bindings|" Cargo.toml
    quietly cargo build --release
    cp "$CARGO_TARGET_DIR/release/recipes" "$program"
}

build_python() {
    cp "$SOURCE/tests/recipes/"{with_logging,loggers_test}.py .
    take orders.py
    quietly python3 -m venv --system-site-packages venv
    quietly venv/bin/pip install --upgrade "$SOURCE/bindings/python" structlog
    wrap "'$PWD/venv/bin/python' '$PWD/with_logging.py'"
}

rm -rf "$folder"
mkdir -p "$folder"
cd "$folder"
"build_$3"
