//! A clock that tests drive.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::{system, SyncState};

/// While this lives, every read of this crate in the process gives the test's time.
///
/// There is one such clock in a process, so a second waits until the first is dropped. Cargo runs a
/// file's tests in parallel: keep tests that need the real time in another file.
///
/// ```
/// use std::time::Duration;
///
/// let clock = fastclock::testing::TestClock::start(0, 0);
/// let start = fastclock::Instant::now();
/// clock.advance(Duration::from_secs(3));
/// assert_eq!(start.elapsed(), Duration::from_secs(3));
/// ```
#[derive(Debug)]
#[must_use = "real time returns when this is dropped"]
pub struct TestClock {
    _turn: MutexGuard<'static, ()>,
}

impl TestClock {
    /// Stops time at these readings.
    pub fn start(realtime_ns: i64, monotonic_ns: i64) -> TestClock {
        static TURN: Mutex<()> = Mutex::new(());

        // A test that failed while it held the clock has still stopped it.
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        system::start_test_clock(realtime_ns, monotonic_ns);
        TestClock { _turn }
    }

    /// Lets time pass, on every clock.
    ///
    /// # Panics
    ///
    /// If that is over 292 years.
    pub fn advance(&self, by: Duration) {
        system::move_test_clock(by.as_nanos().try_into().expect("too long a time"), 0);
    }

    /// Makes [`true_time`](crate::true_time) give this state, and the wall clock give or take `error`.
    /// It starts as synchronized, with no error. A commit wait advances this clock instead of sleeping.
    pub fn set_sync(&self, state: SyncState, error: Duration) {
        system::set_test_sync(state, error.as_nanos().try_into().unwrap_or(i64::MAX));
    }

    /// Sets the wall clock forward or back. Instants and spans do not move.
    pub fn step(&self, by_ns: i64) {
        system::move_test_clock(0, by_ns);
    }
}

impl Drop for TestClock {
    fn drop(&mut self) {
        system::stop_test_clock();
    }
}
