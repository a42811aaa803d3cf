#!/usr/bin/env bats
# shellcheck source=tests/bindings/bindings.bash
. "$SOURCE/tests/bindings/bindings.bash"

MODULE=git.example.com/fastclock.git/bindings/go

setup_file() {
    "$SOURCE/scripts/bindings.sh" "$PACKAGES" go
    "$BUILD/tests/sim/vectors" >"$BATS_FILE_TMPDIR/vectors"
}

in_module() {
    (cd "$SOURCE/bindings/go" && "$@")
}

@test "the module's tests pass under the race detector" {
    export FASTCLOCK_FAKE_TIME_DAEMON=$BUILD/tests/libfake_time_daemon.so
    FASTCLOCKD=$FASTCLOCKD in_module go test -vet=off -race -count=1 -v >said
    lacks -e '--- SKIP' <said
}

@test "the module's real reads give the conformance vectors' answers, also when they are interrupted" {
    FASTCLOCK_VECTORS=$BATS_FILE_TMPDIR/vectors in_module go test -vet=off -tags fastclock_simulation -count=1 -v >said
    grep -e '--- PASS: TestEveryKindOfRead' said
}

@test "the module's tests and the conformance vectors pass on arm64, under emulation" {
    unset FASTCLOCKD
    export FASTCLOCK_VECTORS=$BATS_FILE_TMPDIR/vectors GOARCH=arm64
    in_module go test -vet=off -exec qemu-aarch64 -count=1
    in_module go test -vet=off -exec qemu-aarch64 -count=1 -tags fastclock_simulation
}

@test "the ordered counter read has its barriers" {
    for expected in 'amd64 LFENCE RDTSC' 'arm64 DMB ISB MRS'; do
        GOARCH=${expected%% *} in_module go test -vet=off -c -o "$PWD/tests"
        go tool objdump -s orderedCounter tests | awk '{ print $4 }' | xargs | grep -F "${expected#* }"
    done
}

@test "a fast read calls nothing but the counter" {
    in_module go test -vet=off -c -o "$PWD/tests"
    go tool objdump -s '\.RealtimeNanos$' tests | awk '$4 == "CALL" { sub(/.*\/go\./, "", $5); print $5 }' >calls
    [[ $(grep -v morestack calls | xargs) == 'counter.abi0(SB) missed(SB)' ]]
}

@test "elsewhere it is the standard clock" {
    GOARCH=arm in_module go test -vet=off -exec qemu-arm -count=1
    GOOS=windows in_module go build
}

@test "gofmt and go vet" {
    is_silent gofmt -l "$SOURCE/bindings" "$SOURCE/tests"
    for folder in bindings/go{,/fastzap,/fastzerolog} tests/{bench,bench/programs,soak,vm}/go; do
        (cd "$SOURCE/$folder" && go vet)
    done
    in_module go vet -tags fastclock_simulation
    # These have assembly for each architecture.
    for folder in bindings/go tests/bench/go; do
        (cd "$SOURCE/$folder" && GOARCH=arm64 go vet)
    done
}

# Into a module cache of its own, since each run has other code under the same version.
build_example() {
    example main.go docs/go.md
    is_silent gofmt -l main.go
    export GOMODCACHE=$PWD/.modules GOFLAGS=-modcacherw GONOSUMDB=git.example.com CGO_ENABLED=0
    go mod init hello
    go get "$MODULE@$1"
    go build
    is_fast_only_with_a_daemon ./hello
}

# add_adapters VERSION: until then, the program depends on no logger.
add_adapters() {
    go list -m all | lacks -E 'zap|zerolog'
    example zap.go docs/logging.md
    example zerolog.go docs/logging.md
    go get "$MODULE"/{fastzap,fastzerolog}"@$1"
    go mod tidy
    go build
    # One go get is enough for a program that has only an adapter.
    mkdir alone
    cd alone || return
    go mod init alone
    cp ../zap.go .
    echo 'func main() { logger, _ := newZap(); logger.Info("sent") }' >>zap.go
    go get "$MODULE/fastzap@$1"
    go run . 2>&1 | grep '"ts":"20[0-9-]*T.*"msg":"sent"'
}

@test "the module installs from the modules that are packaged here, and so do the adapters" {
    GOPROXY=file://$PACKAGES/go,$(go env GOPROXY)
    export GOPROXY
    build_example latest
    add_adapters latest
}

@test "the page's tests pass 100 times in parallel, beside one that times real work, and beside synctest" {
    example lease_test.go docs/go.md
    is_silent gofmt -l lease_test.go
    cat >real_test.go <<END
package lease
import ("testing"; "time"; fastclock "$MODULE")
func TestRealWork(t *testing.T) {
    t.Parallel()
    span := fastclock.StartSpan()
    time.Sleep(2 * time.Millisecond)
    if took := span.Elapsed(); took < time.Millisecond || took > 25*time.Second { t.Error(took) }
}
END
    cat >bubble_test.go <<END
//go:build go1.25
package lease
import ("testing"; "testing/synctest"; "time"; fastclock "$MODULE")
func TestBubble(t *testing.T) {
    synctest.Test(t, func(t *testing.T) {
        span := fastclock.StartSpan()
        time.Sleep(time.Hour)
        if span.Elapsed() > time.Minute || fastclock.Now().Year() == time.Now().Year() { t.Error("it is fake") }
    })
}
END
    go mod init lease
    go mod edit -replace "$MODULE=$SOURCE/bindings/go"
    go mod tidy
    start_daemon
    go test -count=100 -parallel=8
}

@test "a program with file capabilities ignores FASTCLOCK_SEGMENT" {
    ((EUID == 0)) || skip 'needs root'
    program=$(mktemp /var/tmp/fastclock.XXXXXX)
    GOPROXY=file://$PACKAGES/go build_example latest
    install hello "$program"
    as_user=(env FASTCLOCK_SEGMENT= setpriv --reuid 61001 --regid 61001 --clear-groups "$program")
    before=$("${as_user[@]}")
    if ! setcap cap_net_bind_service=ep "$program" 2>refusal; then
        rm "$program"
        grep -E 'not (supported|permitted)' refusal
        skip 'this file system takes no capabilities'
    fi
    after=$("${as_user[@]}")
    rm "$program"
    [[ $before == disabled* && $after != disabled* ]]
}

@test "the module installs from a git URL, and so do the adapters" {
    make_upstream "$UPSTREAM"
    export GIT_CONFIG_GLOBAL=$PWD/.gitconfig GIT_ALLOW_PROTOCOL=file:https
    git config --global "url.file://$UPSTREAM.insteadOf" https://git.example.com/fastclock
    export GOPRIVATE=git.example.com
    build_example main
    add_adapters main
}
