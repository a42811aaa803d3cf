//! The tests' clock, and what is best checked with it.

use std::time::{Duration, UNIX_EPOCH};

use fastclock::testing::TestClock;

#[test]
fn every_read_follows_it_until_it_is_dropped() {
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

#[test]
fn it_sets_true_time_and_a_wait_moves_it() {
    let clock = TestClock::start(1000, 0);
    clock.set_sync(fastclock::SyncState::FreeRunning, Duration::from_nanos(30));
    let now = fastclock::true_time();
    assert_eq!(
        (now.earliest_ns, now.latest_ns, now.state),
        (970, 1030, fastclock::SyncState::FreeRunning)
    );
    assert!(!fastclock::wait_until_past(1030, Duration::from_nanos(60)));
    assert!(fastclock::wait_until_past(1030, Duration::MAX));
    assert_eq!(fastclock::monotonic_ns(), 61);
}

#[cfg(feature = "tracing")]
#[test]
fn the_timer_writes_rfc_3339() {
    use tracing_subscriber::fmt::{format::Writer, time::FormatTime};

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
