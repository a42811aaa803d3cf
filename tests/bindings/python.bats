#!/usr/bin/env bats
# shellcheck source=tests/bindings/bindings.bash
. "$SOURCE/tests/bindings/bindings.bash"

PYTHON=$BATS_FILE_TMPDIR/venv/bin/python

setup_file() {
    "$SOURCE/scripts/bindings.sh" "$PACKAGES" python
    python3 -m venv --system-site-packages "$BATS_FILE_TMPDIR/venv"
    "$PYTHON" -m pip install --no-index "$PACKAGES"/fastclock-*-abi3-*.whl
}

@test "the package installs from the abi3 wheel that is built here" {
    example hello.py docs/python.md
    is_fast_only_with_a_daemon "$PYTHON" hello.py
}

@test "a wheel builds from the sdist, and is fast beside a daemon or embedded" {
    make_upstream upstream
    python3 -m venv venv
    venv/bin/pip install build
    venv/bin/python -m build --outdir dist upstream/bindings/python
    rm -rf upstream
    venv/bin/pip install --no-index dist/*.whl
    example hello.py docs/python.md
    is_fast_only_with_a_daemon venv/bin/python hello.py
    venv/bin/python -c 'import fastclock, importlib.metadata as about
assert fastclock.__version__ == about.version("fastclock") and "embed()" in about.metadata("fastclock").get_payload()'
    need_counter_clocksource
    sed -i '1a import time; fastclock.embed(); time.sleep(0.1)' hello.py
    eventually says fast venv/bin/python hello.py
}

@test "the package installs from a git URL" {
    make_upstream "$UPSTREAM"
    python3 -m venv venv
    venv/bin/pip install "git+file://$UPSTREAM#subdirectory=bindings/python"
    example hello.py docs/python.md
    is_fast_only_with_a_daemon venv/bin/python hello.py
}

@test "the package installs on free-threaded 3.14, leaves the GIL off, and imports in a subinterpreter" {
    command -v micromamba >/dev/null || skip 'needs micromamba, to fetch that Python'
    "$SOURCE/scripts/fetch.sh" conda python python-freethreading=3.14
    "$SOURCE/build-dev/conda/python/bin/python" -m venv venv
    venv/bin/pip install "$SOURCE/bindings/python"
    start_daemon
    is_silent venv/bin/python -W error -c '
import sys, fastclock
from concurrent import futures, interpreters
assert not sys._is_gil_enabled()
interpreters.create().exec("import fastclock; assert fastclock.rfc3339(0, digits=0) == \"1970-01-01T00:00:00Z\"")
def write(day): return {fastclock.rfc3339(day * 86400 * 10**9) for _ in range(20000)}
assert [len(texts) for texts in futures.ThreadPoolExecutor(4).map(write, range(4))] == [1] * 4'
}

@test "the package's tests pass with no daemon, and with one" {
    FASTCLOCK_EXPECT=segment_missing "$PYTHON" -B "$SOURCE/tests/bindings/python_test.py"
    start_synchronized_daemon --coarse-interval 1ms
    FASTCLOCK_EXPECT=fast "$PYTHON" -B "$SOURCE/tests/bindings/python_test.py"
}

@test "the page's tests pass 100 times in parallel, beside tests that time real work" {
    example test_lease.py docs/python.md
    "$PYTHON" -m mypy --strict test_lease.py
    cat >>test_lease.py <<'END'
import time
def pytest_generate_tests(metafunc):
    metafunc.fixturenames.append("turn")
    metafunc.parametrize("turn", range(100))
def test_real_work_takes_real_time():
    start = fastclock.monotonic()
    time.sleep(0.002)
    assert 0.001 < fastclock.monotonic() - start < 25
END
    start_daemon
    "$PYTHON" -m pytest --quiet --numprocesses 3 | grep '^300 passed'
}

@test "the example converts a saved calibration" {
    example converting.py docs/conversion.md
    "$BUILD/tests/made_calibration" 1 0 >calibration
    printf '%s\n' 4294967296 1 >counters.txt
    [[ $("$PYTHON" converting.py | xargs) == '[2027-01-01T00:00:00.000000000 NaT]' ]]
}

@test "the package's types are found, and are those of the extension" {
    example hello.py docs/python.md
    "$PYTHON" -m mypy --strict hello.py
    "$PYTHON" -m mypy.stubtest fastclock
}

@test "the extension exports only its entry point" {
    [[ $(nm --dynamic --defined-only --format=just-symbols "$("$PYTHON" -c 'import fastclock._native as it; print(it.__file__)')") == PyInit__native ]]
}

@test "embed() makes reads fast with no daemon" {
    need_counter_clocksource
    [[ $("$PYTHON" -c 'import fastclock, time
print(fastclock.embed())
while not fastclock.is_fast() and time.process_time() < 5: time.sleep(0.001)
print(fastclock.status().detail)') == $'fast\nembedded; '*'own clocksource' ]]
}

@test "after attach(retry=False), the package opens nothing" {
    obeys_no_retry "$PYTHON" -c 'import fastclock, sys, time
print(fastclock.attach(retry=len(sys.argv) == 1).reason)
for _ in range(60): fastclock.time_ns(); time.sleep(0.01)'
}
