#!/usr/bin/env bats
# Each language's formatter and linter, over every file outside the build folders. tests/recipes compiles
# only with the docs' recipes, so recipes.bats runs the linters that need to compile it.

setup() {
    cd "$SOURCE" || return
}

# each PATTERN... -- COMMAND...
each() {
    local patterns=() path
    while [[ $1 != -- ]]; do
        patterns+=(-o -name "$1")
        shift
    done
    path=$(find . \( -name .git -o -path './build*' -o -name target -o -name '.mesonpy-*' -o -path "${SKIPPED:-}" \) -prune -o -type f \( -false "${patterns[@]}" \) -print)
    [[ $path ]]
    xargs "${@:2}" <<<"$path"
}

@test "clang-format" {
    each '*.c' '*.h' '*.cpp' '*.hpp' -- clang-format --dry-run --Werror
}

# One file a run: given several, the analyzer loses track of va_start.
# The fuzzers are not in this build: clang-tidy borrows a neighbour's flags, and these folders.
@test "clang-tidy" {
    # The build compiles some files several times over, and clang-tidy would check each one as often.
    # Only the preload library's own differ enough for that.
    jq 'unique_by([.file, (.command | test("COUNT_CALLS"))])' "$BUILD/compile_commands.json" \
        >"$BATS_TEST_TMPDIR/compile_commands.json"
    # ptp_cards.c needs a kernel's headers, so only the guests' build compiles it, with warnings as errors.
    SKIPPED=./tests/recipes each '*.c' '*.cpp' -- -n 1 echo | grep -v ptp_cards.c | xargs -P "$(nproc)" -n 1 clang-tidy --quiet -p "$BATS_TEST_TMPDIR" \
        "--extra-arg=-I$SOURCE/"{.,include,tests/sim} \
        --extra-arg={-isystem/usr/include/json-c,"-isystem$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')",-Wno-unknown-warning-option,-fno-caret-diagnostics}
}

@test "shellcheck" {
    each '*.sh' '*.bash' '*.bats' '*.postrm' dev run -- shellcheck --external-sources
}

@test "flake8 and mypy" {
    each '*.py' '*.pyi' -- flake8 --max-line-length 100
    SKIPPED=./tests/recipes MYPYPATH=bindings/python each '*.py' -- mypy --strict --cache-dir "$BATS_TEST_TMPDIR"
}

@test "checkstyle and javac" {
    # This checkstyle cannot parse module-info.java, and the tests are outside the module.
    each '[A-Z]*.java' -- checkstyle -c tests/java/checkstyle.xml
    SKIPPED=./tests/recipes each '[A-Z]*.java' -- javac -proc:none -Xlint:all -Werror -cp 'build-dev/jars/*' -d "$BATS_TEST_TMPDIR"
}
