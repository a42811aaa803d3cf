//! The standard clocks, for systems with no counter that we know.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use crate::{Clock, Interval, Status, SyncState};

static IS_TESTING: AtomicBool = AtomicBool::new(false);
static TEST_NS: [AtomicI64; 2] = [AtomicI64::new(0), AtomicI64::new(0)];
static TEST_SYNC: AtomicI64 = AtomicI64::new(0);
static TEST_ERROR_NS: AtomicI64 = AtomicI64::new(0);

/// The clock behind `std`'s `Instant`, counted from the first read.
pub(crate) fn standard_ns() -> i64 {
    static STARTED: OnceLock<Instant> = OnceLock::new();

    STARTED.get_or_init(Instant::now).elapsed().as_nanos() as i64
}

pub(crate) fn read(clock: Clock, _ordered: bool) -> i64 {
    if IS_TESTING.load(SeqCst) {
        return TEST_NS[clock as usize].load(SeqCst);
    }
    match clock {
        Clock::Monotonic => standard_ns(),
        Clock::Realtime => match SystemTime::now().duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i64,
            Err(before) => -(before.duration().as_nanos() as i64),
        },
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
    let (now_ns, error_ns) = (read(Clock::Realtime, true), TEST_ERROR_NS.load(SeqCst));
    let state = if IS_TESTING.load(SeqCst) {
        TEST_SYNC.load(SeqCst)
    } else {
        0
    };
    Interval::new(
        now_ns.saturating_sub(error_ns),
        now_ns.saturating_add(error_ns),
        state as u64,
    )
}

pub(crate) fn wait_until_past(realtime_ns: i64, timeout_ns: i64) -> bool {
    if !IS_TESTING.load(SeqCst) {
        std::thread::sleep(Duration::from_nanos(timeout_ns.unsigned_abs()));
        return false;
    }
    let now = true_time();
    let needed_ns = realtime_ns
        .saturating_sub(now.earliest_ns)
        .saturating_add(1)
        .max(0);
    let gets_there = now.state != SyncState::Unknown && needed_ns <= timeout_ns;
    move_test_clock(if gets_there { needed_ns } else { timeout_ns }, 0);
    gets_there
}

pub(crate) fn set_test_sync(state: SyncState, error_ns: i64) {
    TEST_SYNC.store(state as i64, SeqCst);
    TEST_ERROR_NS.store(error_ns, SeqCst);
}

pub(crate) fn is_fast() -> bool {
    false
}

pub(crate) fn status() -> Status {
    let (reason, explanation) = if IS_TESTING.load(SeqCst) {
        ("test_clock", "a test has taken over this process's clock")
    } else {
        ("unsupported", "this system has no known counter")
    };
    Status {
        reason,
        explanation,
        ..Status::default()
    }
}

pub(crate) fn start_test_clock(realtime_ns: i64, monotonic_ns: i64) {
    TEST_NS[Clock::Realtime as usize].store(realtime_ns, SeqCst);
    TEST_NS[Clock::Monotonic as usize].store(monotonic_ns, SeqCst);
    set_test_sync(SyncState::Synchronized, 0);
    IS_TESTING.store(true, SeqCst);
}

pub(crate) fn move_test_clock(advance_ns: i64, step_ns: i64) {
    TEST_NS[Clock::Realtime as usize].fetch_add(advance_ns.wrapping_add(step_ns), SeqCst);
    TEST_NS[Clock::Monotonic as usize].fetch_add(advance_ns, SeqCst);
}

pub(crate) fn stop_test_clock() {
    IS_TESTING.store(false, SeqCst);
}
