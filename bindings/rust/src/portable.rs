//! The standard clocks, for systems with no counter that we know.

use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use crate::{testing, Clock, Interval, Status};

/// The clock behind `std`'s `Instant`, counted from the first read.
pub(crate) fn standard_ns() -> i64 {
    static STARTED: OnceLock<Instant> = OnceLock::new();

    STARTED.get_or_init(Instant::now).elapsed().as_nanos() as i64
}

pub(crate) fn read(clock: Clock, _ordered: bool) -> i64 {
    if let Some(test) = testing::shown() {
        return test.ns(clock);
    }
    match clock {
        Clock::Monotonic => standard_ns(),
        Clock::Realtime => match SystemTime::now().duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i64,
            Err(before) => -(before.duration().as_nanos() as i64),
        },
        // Another clock in its place would be wrong by 37 s, or by every suspend.
        Clock::Boottime | Clock::Tai => panic!("TAI and boottime need Linux, on x86-64 or arm64"),
    }
}

pub(crate) fn read_both() -> (i64, i64) {
    (read(Clock::Realtime, false), read(Clock::Monotonic, false))
}

pub(crate) fn read_coarse(clock: Clock) -> i64 {
    read(clock, false)
}

/// Only a test can know it here.
pub(crate) fn true_time() -> Interval {
    testing::shown().map_or(Interval::new(0, 0, 0), |test| test.interval())
}

pub(crate) fn wait_until_past(_realtime_ns: i64, timeout_ns: i64) -> bool {
    std::thread::sleep(Duration::from_nanos(timeout_ns.unsigned_abs()));
    false
}

pub(crate) fn attach(_is_last: bool) {}

#[cfg(feature = "embedded")]
pub(crate) fn embed() -> &'static str {
    "unsupported"
}

pub(crate) fn is_fast() -> bool {
    false
}

pub(crate) fn status() -> Status {
    let (reason, explanation) = match testing::shown() {
        Some(_) => ("test_clock", "a test has taken over this process's clock"),
        None => ("unsupported", "this system has no known counter"),
    };
    Status {
        reason,
        explanation,
        ..Status::default()
    }
}

pub(crate) fn close_fast_path(_is_closed: bool) {}
