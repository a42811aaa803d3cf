//! The real clocks. FASTCLOCK_EXPECT names the reason that the host should give.

use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use fastclock::Instant;

const MILLISECOND: Duration = Duration::from_millis(1);

#[test]
fn status_gives_the_expected_reason() {
    let Ok(expected) = std::env::var("FASTCLOCK_EXPECT") else {
        return;
    };
    let start = Instant::now();
    let status = loop {
        let status = fastclock::status();
        if status.reason == expected || start.elapsed().as_secs() > 20 {
            break status;
        }
    };
    assert_eq!(status.reason, expected);
    assert_eq!(status.fast, status.counter_hz > 0);
    assert_eq!(status.fast, expected == "fast" && !status.detail.is_empty());
}

#[test]
fn an_instant_converts_to_the_standard_one_and_back() {
    let before = std::time::Instant::now();
    let now = fastclock::Instant::now();
    let converted = std::time::Instant::from(now);
    assert!(
        before - MILLISECOND < converted && converted < std::time::Instant::now() + MILLISECOND
    );
    for instant in [
        now - 1000 * MILLISECOND,
        now,
        now + 86_400_000 * MILLISECOND,
    ] {
        assert_eq!(
            fastclock::Instant::from(std::time::Instant::from(instant)),
            instant
        );
    }
    assert_eq!(
        std::time::Instant::from(now + MILLISECOND) - converted,
        MILLISECOND
    );
}

#[test]
fn wall_clocks_are_the_standard_ones() {
    let at = |ns: i64| UNIX_EPOCH + Duration::from_nanos(ns as u64);
    for _ in 0..100_000 {
        let before = SystemTime::now() - MILLISECOND;
        let times = [
            fastclock::system_time(),
            fastclock::system_time_ordered(),
            fastclock::Span::start().start_time(),
        ];
        let coarse = at(fastclock::realtime_coarse_ns());
        let after = SystemTime::now() + MILLISECOND;
        assert!(times.iter().all(|time| (before..after).contains(time)));
        assert!((before - 2000 * MILLISECOND..after).contains(&coarse));
    }
}

#[test]
fn durations_are_the_standard_ones() {
    let outer = std::time::Instant::now();
    let (start, span, coarse_ns) = (
        Instant::now(),
        fastclock::Span::start(),
        fastclock::monotonic_coarse_ns(),
    );
    std::thread::sleep(50 * MILLISECOND);
    for elapsed in [start.elapsed(), span.elapsed()] {
        assert!((49 * MILLISECOND..outer.elapsed() + MILLISECOND).contains(&elapsed));
    }
    assert!((1..100_000_000_000).contains(&(fastclock::monotonic_coarse_ns() - coarse_ns)));
}

#[test]
fn instants_are_in_order_across_threads() {
    let latest = AtomicI64::new(i64::MIN);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                for _ in 0..500_000 {
                    let before = latest.load(SeqCst);
                    let now = Instant::now().monotonic_ns();
                    assert!(now >= before);
                    latest.fetch_max(now, SeqCst);
                }
            });
        }
    });
}

#[test]
fn arithmetic_saturates_or_says_none() {
    let (early, late) = (
        Instant::from_monotonic_ns(-5),
        Instant::from_monotonic_ns(i64::MAX),
    );
    assert_eq!(early - late, Duration::ZERO);
    assert_eq!(early.checked_duration_since(late), None);
    assert_eq!(early + (late - early), late);
    assert_eq!(late - (late - early), early);
    assert_eq!(late.checked_add(Duration::from_nanos(1)), None);
    assert_eq!(early.checked_sub(Duration::MAX), None);
    for ns in [0, 999_999_999, 1_000_000_000, 1 << 32, (1 << 32) + 7] {
        let duration = Duration::from_nanos(ns);
        assert_eq!((early + duration) - early, duration);
    }
}

/// Under the tests, a daemon that is fast believes the clock to be within 2 ms of UTC.
#[test]
fn true_time_holds_the_stated_bound_or_is_unknown() {
    let Ok(expected) = std::env::var("FASTCLOCK_EXPECT") else {
        return;
    };
    if expected != "fast" {
        assert_eq!(fastclock::true_time().earliest_ns, 0);
        assert!(!fastclock::wait_until_past(0, MILLISECOND));
        return;
    }
    assert!(fastclock::wait_until_past(
        fastclock::realtime_ns(),
        20_000 * MILLISECOND
    ));
    for _ in 0..100_000 {
        let (before_ns, now, after_ns) = (
            fastclock::realtime_ordered_ns(),
            fastclock::true_time(),
            fastclock::realtime_ordered_ns(),
        );
        assert_eq!(now.state, fastclock::SyncState::Synchronized);
        assert!((before_ns - 1_000_000_000..after_ns - 1_800_000).contains(&now.earliest_ns));
        assert!((before_ns + 1_800_000..after_ns + 1_000_000_000).contains(&now.latest_ns));
    }
}

#[cfg(native)]
#[test]
fn tai_and_boottime_are_the_kernels() {
    extern "C" {
        fn clock_gettime(clock: i32, time: &mut [i64; 2]) -> i32;
    }
    let kernel_ns = |clock| {
        let mut time = [0; 2];
        // SAFETY: the array has the layout of struct timespec on 64-bit Linux.
        unsafe { clock_gettime(clock, &mut time) };
        time[0] * 1_000_000_000 + time[1]
    };
    let reads: [(i32, fn() -> i64); 4] = [
        (11, fastclock::tai_ns),
        (11, fastclock::tai_ordered_ns),
        (7, fastclock::boottime_ns),
        (7, fastclock::boottime_ordered_ns),
    ];
    for (clock, read) in reads {
        let (before, ns) = (kernel_ns(clock), read());
        assert!((before - 1_000_000..kernel_ns(clock) + 1_000_000).contains(&ns));
    }
}
