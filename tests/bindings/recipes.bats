#!/usr/bin/env bats
# Each example of docs/logging.md against the real library, where the mock clock shows whose time it
# took; and each adapter against its stock logger.
# shellcheck source=tests/bindings/bindings.bash
. "$SOURCE/tests/bindings/bindings.bash"

TEXT=2027-01-01T00:00:00.123456789Z
NANOS=1798761600123456789
export TZ=UTC

# Builds them, and goes to where their source is, for that language's linter.
build_recipes() {
    "$SOURCE/scripts/recipes.sh" "$BUILD" "$PWD" "$1"
    PROGRAM=$PWD/$1
    cd "$1-source" || return
}

# shows RECIPE TEXT
shows() {
    "$PROGRAM" "$1" show 2>&1 | grep -F -- "$2"
}

@test "C, Quill, spdlog and OpenTelemetry C++" {
    command -v micromamba >/dev/null || skip 'needs micromamba, to fetch those libraries'
    build_recipes cpp
    shows line "$TEXT INFO order 0"
    shows quill "$TEXT order 1250 sent"
    shows spdlog "${TEXT%Z}+00:00 [info] order 1250 sent"
    shows opentelemetry "$NANOS for 250"
    gcc -std=c11 -Wall -Werror "-I$SOURCE/include" -fsyntax-only -xc stamp.h
    clang-tidy --quiet --header-filter='fastclock/spdlog' '--checks=-clang-analyzer-*' -p . "$SOURCE"/tests/recipes/*.cpp
}

@test "spdlog's adapter writes what spdlog writes" {
    read -ra flags < <(pkg-config --cflags --libs spdlog)
    c++ -std=c++11 -Wall -Wextra -Werror "-I$SOURCE/include" "$SOURCE/tests/recipes/spdlog_check.cpp" \
        "$BUILD/client/libfastclock-client.a" "${flags[@]}" -o check
    TZ=Europe/Berlin ./check
}

@test "zerolog and zap" {
    build_recipes go
    shows zerolog-nano "\"time\":\"$TEXT\""
    shows zap "\"ts\":\"${TEXT%456789Z}Z\""
    for zone in UTC Europe/Berlin; do
        TZ=$zone go test -count=1
    done
    go test -count=1 -tags binary_log -run Zerolog
    go vet ./...
    is_silent gofmt -l .
}

# log4j_is_unchanged FOLDER-OF-JARS
log4j_is_unchanged() {
    local java=(java -Duser.timezone=Europe/Berlin) jars=".:$BUILD/bindings/java/fastclock.jar:$1/*"

    "${java[@]}" -cp "$jars" -Dlog4j2.clock=Log4jCheck Log4jCheck >stock
    "${java[@]}" -cp "adapter:$jars" -Dlog4j2.clock=fastclock.log4j.Clock Log4jCheck >ours
    [[ $(wc -l <stock) == 7200 ]]
    cmp stock ours
}

@test "Log4j2, Micrometer and Agrona" {
    build_recipes java
    shows log4j-nano "$TEXT INFO order sent"
    shows micrometer 250
    shows agrona "$NANOS"
    checkstyle -c "$SOURCE/tests/java/checkstyle.xml" ./*.java
    log4j_is_unchanged "$SOURCE/build-dev/jars"

    # A release with another formatter inside.
    mkdir newer
    for name in api core layout-template-json; do
        mvn --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy -DoutputDirectory=newer \
            "-Dartifact=org.apache.logging.log4j:log4j-$name:2.26.1"
    done
    log4j_is_unchanged newer
}

@test "tracing, chrono and jiff" {
    build_recipes rust
    shows tracing-local "${TEXT%456789Z}+00:00"
    shows chrono "$TEXT"
    shows jiff "$TEXT"
    cargo test --release --test timers
    cargo clippy --release --all-targets -- --deny warnings
    cargo fmt --check
}

@test "Python's logging and structlog" {
    build_recipes python
    [[ $(venv/bin/python orders.py 2>&1 | grep -cE '20[0-9-]{8}[ T][0-9:]{8}') == 2 ]]
    venv/bin/pip install freezegun time-machine
    venv/bin/python -m pytest --quiet loggers_test.py
    venv/bin/python -m mypy --strict orders.py with_logging.py
}
