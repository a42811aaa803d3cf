#!/usr/bin/env bats
# Each recipe of docs/logging.md, against the real library. The tests' clock shows whose time it took.
# shellcheck source=tests/bindings/bindings.bash
. "$SOURCE/tests/bindings/bindings.bash"

TEXT=2027-01-01T00:00:00.123456789Z
NANOS=1798761600123456789

# Builds them, and goes to where their source is, for that language's linter.
build_recipes() {
    "$SOURCE/scripts/recipes.sh" "$BUILD" "$PWD" "$1"
    PROGRAM=$PWD/$1
    cd "$1-source" || return
}

# shows RECIPE TEXT
shows() {
    "$PROGRAM" "$1" show | grep -F -- "$2"
}

@test "C, Quill, spdlog and OpenTelemetry C++" {
    command -v micromamba >/dev/null || skip 'needs micromamba, to fetch those libraries'
    build_recipes cpp
    shows line "$TEXT INFO order 0"
    shows quill "$TEXT order 1250 sent"
    shows spdlog "$TEXT [info] order sent"
    shows opentelemetry "$NANOS for 250"
    gcc -std=c11 -Wall -Werror "-I$SOURCE/include" -fsyntax-only -xc stamp.h
    clang-tidy --quiet --header-filter='^$' '--checks=-clang-analyzer-*' -p . "$SOURCE/tests/recipes/recipes.cpp"
}

@test "zerolog and zap" {
    build_recipes go
    shows zerolog "\"time\":\"$TEXT\""
    shows zap "\"ts\":\"$TEXT\""
    go vet
    is_silent gofmt -l .
}

@test "Log4j2, Micrometer and Agrona" {
    build_recipes java
    shows log4j "$TEXT INFO order sent"
    shows micrometer 250
    shows agrona "$NANOS"
    checkstyle -c "$SOURCE/tests/java/checkstyle.xml" ./*.java
}

@test "tracing, chrono and jiff" {
    build_recipes rust
    shows tracing "${TEXT%789Z}Z"
    shows chrono "$TEXT"
    shows jiff "$TEXT"
    cargo clippy --release -- --deny warnings
    cargo fmt --check
}

@test "Python's logging" {
    build_recipes python
    shows logging "$TEXT order sent"
    venv/bin/python -m mypy --strict ./*.py
}
