#!/usr/bin/env bats
# shellcheck source=tests/bindings/bindings.bash
. "$SOURCE/tests/bindings/bindings.bash"

CRATE=(--manifest-path "$SOURCE/bindings/rust/Cargo.toml" --all-features)

need_target() {
    [[ -d $(rustc --print target-libdir --target "$1") ]] ||
        skip "Rust has no standard library for $1 here; rustup target add $1 installs it"
}

@test "the crate's tests pass with no daemon, with one, and with one that ticks" {
    FASTCLOCK_EXPECT=segment_missing cargo test "${CRATE[@]}"
    for tick in off 1ms; do
        start_synchronized_daemon --coarse-interval "$tick"
        FASTCLOCK_EXPECT=fast cargo test "${CRATE[@]}" --tests
        stop_daemon
    done
    # Only optimised code is tight enough for a plain read to miss the work.
    start_daemon
    FASTCLOCK_EXPECT=fast cargo test "${CRATE[@]}" --release --test durations
}

@test "after attach with Retry::Never, the crate opens nothing" {
    cargo new --quiet sealed
    cd sealed
    cargo add --quiet --path "$SOURCE/bindings/rust"
    echo 'fn main() {
        let retry = if std::env::args().len() > 1 { fastclock::Retry::Never } else { fastclock::Retry::Allowed };
        println!("{}", fastclock::attach(retry).reason);
        for _ in 0..60 { fastclock::realtime_ns(); std::thread::sleep(std::time::Duration::from_millis(10)); }
    }' >src/main.rs
    cargo build --quiet
    obeys_no_retry "$CARGO_TARGET_DIR/debug/sealed"
}

@test "the crate's tests pass with musl" {
    need_target "$(uname -m)-unknown-linux-musl"
    start_synchronized_daemon
    FASTCLOCK_EXPECT=fast cargo test "${CRATE[@]}" --tests --target "$(uname -m)-unknown-linux-musl"
}

@test "the crate's tests pass on arm64, under emulation" {
    need_target aarch64-unknown-linux-gnu
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
    export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu'
    cargo test "${CRATE[@]}" --tests --target aarch64-unknown-linux-gnu
}

@test "the crate's tests pass on the standard clocks, as off Linux" {
    FASTCLOCK_EXPECT=unsupported RUSTFLAGS='--cfg fastclock_portable' CARGO_TARGET_DIR=$CARGO_TARGET_DIR/portable \
        cargo test "${CRATE[@]}" --tests
}

@test "the crate compiles for Windows" {
    need_target x86_64-pc-windows-gnu
    cargo check "${CRATE[@]}" --target x86_64-pc-windows-gnu
}

@test "rustfmt and clippy" {
    for folder in bindings/rust tests/{bench,soak}/rust; do
        cargo fmt --manifest-path "$SOURCE/$folder/Cargo.toml" --check
        cargo clippy --manifest-path "$SOURCE/$folder/Cargo.toml" --all-features --all-targets -- --deny warnings
    done
}

# build_example CARGO-ADD-OPTION...
build_example() {
    cargo init --vcs none --name hello
    example main.rs docs/rust.md
    mv main.rs src
    cargo fmt --check
    cargo add fastclock "$@"
    cargo build
    is_fast_only_with_a_daemon "$CARGO_TARGET_DIR/debug/hello"
}

@test "the crate installs from the crate that is packaged here" {
    "$SOURCE/scripts/bindings.sh" "$PACKAGES" rust
    tar -xf "$PACKAGES"/*.crate -C "$PACKAGES"
    build_example --path "$PACKAGES"/fastclock-*/
}

@test "the page's tests pass 100 times in parallel, beside ones that time real work, and beside Tokio's paused time" {
    cargo init --vcs none --lib --name lease
    cargo add fastclock --path "$SOURCE/bindings/rust"
    cargo add tokio --features macros,rt,test-util
    example lease.rs docs/rust.md
    mv lease.rs src/lib.rs
    cat >>src/lib.rs <<'END'
#[test]
fn real_work() {
    for _ in 0..20 {
        let start = Instant::now();
        std::thread::sleep(Duration::from_micros(100));
        assert!((50..25_000_000).contains(&start.elapsed().as_micros()));
    }
}
#[tokio::test(start_paused = true)]
async fn paused() {
    let clock = TestClock::for_thread();
    let (ours, theirs) = (Instant::now(), tokio::time::Instant::now());
    tokio::time::advance(Duration::from_secs(7)).await;
    clock.advance(Duration::from_secs(3));
    let in_task = tokio::spawn(async move { ours.elapsed() }).await.unwrap();
    assert_eq!((in_task.as_secs(), theirs.elapsed().as_secs()), (3, 7));
}
END
    program=$(cargo test --lib --no-run --message-format json | jq -r '.executable // empty')
    start_daemon
    for _ in {1..100}; do
        "$program" --quiet --test-threads 4 | grep -c ' 4 passed'
    done
}

@test "a program that only reads the time carries little of it" {
    cargo init --vcs none --name tiny
    cargo add fastclock --path "$SOURCE/bindings/rust"
    mkdir src/bin
    echo 'fn main() { println!("{}", fastclock::realtime_ns()); }' >src/main.rs
    echo 'fn main() { println!("{}", std::hint::black_box(1i64)); }' >src/bin/bare.rs
    cargo build --release
    is_tiny "$CARGO_TARGET_DIR"/release/{tiny,bare}
}

@test "a dylib that re-exports it links, and its copy stays apart from the C library's" {
    cargo new --vcs none --lib clock
    printf '[lib]\ncrate-type = ["dylib"]\n' >>clock/Cargo.toml
    echo 'pub use fastclock::*;' >clock/src/lib.rs
    cargo add --manifest-path clock/Cargo.toml fastclock --path "$SOURCE/bindings/rust"
    cargo init --vcs none --name user
    cargo add clock --path clock
    cat >src/main.rs <<'END'
unsafe extern "C" {
    fn fastclock_test_clock_start(realtime_ns: i64, monotonic_ns: i64);
    fn fastclock_realtime_ns() -> i64;
}
fn main() {
    unsafe { fastclock_test_clock_start(12345, 0) };
    assert_eq!(unsafe { fastclock_realtime_ns() }, 12345);
    println!("{} {}", clock::status().reason, clock::realtime_ns());
}
END
    export RUSTFLAGS="-C prefer-dynamic -C link-arg=$BUILD/client/libfastclock-client.so" LD_LIBRARY_PATH=$BUILD/client
    export CARGO_TARGET_DIR=$CARGO_TARGET_DIR/dynamic
    cargo build --release
    is_fast_only_with_a_daemon cargo run --quiet --release
}

@test "two versions of the packaged crate share a program, and each is fast beside a daemon or embedded" {
    "$SOURCE/scripts/bindings.sh" "$PACKAGES" rust
    for name in this next; do
        mkdir "$name"
        tar -xf "$PACKAGES"/*.crate -C "$name" --strip-components 1
    done
    sed -i '0,/^version = .*/s//version = "99.0.0"/' next/Cargo.toml
    cargo new --quiet both
    cd both
    for name in this next; do
        echo "$name = { package = 'fastclock', path = '../$name', features = ['embedded'] }" >>Cargo.toml
    done
    echo 'fn main() {
        if std::env::args().len() > 1 { this::embed(); }
        std::thread::sleep(std::time::Duration::from_millis(100));
        println!("{} {}", this::status().reason, next::status().reason);
    }' >src/main.rs
    cargo build --quiet
    start_daemon
    eventually sh -c "'$CARGO_TARGET_DIR/debug/both' | grep -x 'fast fast'"
    stop_daemon
    need_counter_clocksource
    eventually sh -c "'$CARGO_TARGET_DIR/debug/both' embed | grep -x 'fast daemon_silent'"
}

@test "the crate installs from a git URL" {
    make_upstream "$UPSTREAM"
    build_example --git "file://$UPSTREAM"
}
