//! The mock clock, and what is best checked with it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use fastclock::{testing::TestClock, SyncState};

/// Some of these expect the real time between their clocks.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

#[test]
fn every_read_follows_it_until_it_is_dropped() {
    let _alone = alone();
    let clock = TestClock::start(1000, 7);
    let span = fastclock::Span::start();
    clock.advance(Duration::from_nanos(5));
    clock.step(-2000);
    assert_eq!(
        (fastclock::realtime_ns(), fastclock::realtime_coarse_ns()),
        (-995, -995)
    );
    assert_eq!(
        (
            fastclock::monotonic_ordered_ns(),
            fastclock::monotonic_coarse_ns()
        ),
        (12, 12)
    );
    assert_eq!(
        fastclock::system_time(),
        UNIX_EPOCH - Duration::from_nanos(995)
    );
    assert_eq!(span.elapsed(), Duration::from_nanos(5));
    assert_eq!(fastclock::status().reason, "test_clock");
    assert!(!fastclock::is_fast());
}

/// Runs the table that every language shares, with one kind of clock that starts at the present.
fn keeps_the_rules(at_present: fn() -> TestClock) {
    let duration = |ns: i64| Duration::from_nanos(ns.max(0) as u64);
    let states = [
        SyncState::Unknown,
        SyncState::Synchronized,
        SyncState::FreeRunning,
    ];
    let (mut clocks, mut marked) = (Vec::new(), [0; 2]);

    for line in include_str!("../../../tests/bindings/test_clock.txt").lines() {
        let mut words = line.split(' ');
        let word = words.next().unwrap();
        let [a, b, c] = [0; 3].map(|_| words.next().and_then(|n| n.parse().ok()).unwrap_or(0i64));
        let (now, utc) = (
            [fastclock::realtime_ns(), fastclock::monotonic_ns()],
            fastclock::true_time(),
        );
        match word {
            "" | "#" => {}
            "start" => clocks.push(TestClock::start(a, 0)),
            "present" => clocks.push(at_present()),
            "leave" => drop(clocks.remove(a as usize)),
            "advance" => clocks[a as usize].advance(duration(b)),
            "step" => clocks[a as usize].step(b),
            "sync" => clocks[a as usize].set_sync(states[b as usize], duration(c)),
            "mark" => marked = now,
            "wait" => assert_eq!(fastclock::wait_until_past(a, duration(b)), c != 0, "{line}"),
            "waiters" => thread::scope(|scope| {
                for _ in 0..4 {
                    scope.spawn(|| assert!(fastclock::wait_until_past(a, Duration::MAX)));
                }
            }),
            "times" => assert_eq!(
                (now, [fastclock::tai_ns(), fastclock::boottime_ordered_ns()]),
                ([a, b], [a, b])
            ),
            "utc" if a == 0 => assert_eq!(utc.state, SyncState::Unknown),
            "utc" => assert_eq!(
                (utc.state, utc.earliest_ns, utc.latest_ns),
                (states[a as usize], b, c)
            ),
            "elapsed" => assert!(
                (0..2).all(|i| (a..=b).contains(&(now[i] - marked[i]))),
                "{line}"
            ),
            _ => assert!(word == "real" && is_real(), "{line}"),
        }
    }
}

fn is_real() -> bool {
    fastclock::realtime_ns().abs_diff(UNIX_EPOCH.elapsed().unwrap().as_nanos() as i64)
        < 60_000_000_000
}

#[test]
fn the_test_clock_keeps_the_rules_that_every_language_shares() {
    let _alone = alone();
    keeps_the_rules(TestClock::start_now);
    keeps_the_rules(TestClock::for_thread);
}

#[test]
fn a_threads_clock_leaves_the_others_on_real_time() {
    let _alone = alone();
    let clock = TestClock::for_thread();
    let start = fastclock::Instant::now_plain();
    clock.advance(Duration::from_secs(3600));
    assert_eq!(start.elapsed_plain(), Duration::from_secs(3600));
    assert!(thread::spawn(is_real).join().unwrap());
}

#[test]
fn a_shared_clock_waits_for_another_threads() {
    let _alone = alone();
    let first = TestClock::start(1000, 0);
    let second = thread::spawn(|| {
        let _clock = TestClock::start(2000, 0);
        Instant::now()
    });
    thread::sleep(Duration::from_millis(100));
    let dropped_at = Instant::now();
    drop(first);
    assert!(second.join().unwrap() >= dropped_at);
}

#[cfg(feature = "tracing")]
#[test]
fn the_timer_writes_rfc_3339() {
    use tracing_subscriber::fmt::{format::Writer, time::FormatTime};

    let _alone = alone();
    for (ns, expected) in [
        (0, "1970-01-01T00:00:00.000000Z"),
        (-1, "1969-12-31T23:59:59.999999Z"),
        (951_868_799_000_100_999, "2000-02-29T23:59:59.000100Z"),
        (1_709_251_200_000_000_000, "2024-03-01T00:00:00.000000Z"),
        (1_798_761_600_123_456_789, "2027-01-01T00:00:00.123456Z"),
        (4_107_542_400_000_000_000, "2100-03-01T00:00:00.000000Z"),
        (i64::MIN, "1677-09-21T00:12:43.145224Z"),
        (i64::MAX, "2262-04-11T23:47:16.854775Z"),
    ] {
        let _clock = TestClock::start(ns, 0);
        let mut text = String::new();
        fastclock::tracing::Timer
            .format_time(&mut Writer::new(&mut text))
            .unwrap();
        assert_eq!(text, expected);
    }
}
