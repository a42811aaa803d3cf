use std::time::Duration;

use crate::system;

/// How well the host knows UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncState {
    /// Nothing bounds it, and the interval is unbounded.
    Unknown,
    /// The time daemon is hearing from its sources.
    Synchronized,
    /// It is not. The interval still holds, and keeps widening.
    FreeRunning,
}

/// An interval that holds UTC, in nanoseconds since 1970. Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    /// 0 if the state is unknown.
    pub earliest_ns: i64,
    /// `i64::MAX` if the state is unknown.
    pub latest_ns: i64,
    /// How the interval came about.
    pub state: SyncState,
}

impl Interval {
    #[inline(always)]
    pub(crate) fn new(earliest_ns: i64, latest_ns: i64, state: u64) -> Interval {
        let state = match state {
            1 => SyncState::Synchronized,
            2 => SyncState::FreeRunning,
            _ => {
                return Interval {
                    earliest_ns: 0,
                    latest_ns: i64::MAX,
                    state: SyncState::Unknown,
                }
            }
        };
        Interval {
            earliest_ns,
            latest_ns,
            state,
        }
    }
}

/// The earliest and the latest that UTC can be, at a moment within the call. It is ordered, and
/// never waits.
#[inline(always)]
pub fn true_time() -> Interval {
    system::true_time()
}

/// A commit wait: `true` as soon as UTC is certainly later than `realtime_ns`, or `false` at the
/// timeout. It blocks the thread, and waits out an unknown state.
#[must_use]
pub fn wait_until_past(realtime_ns: i64, timeout: Duration) -> bool {
    let timeout_ns = timeout.as_nanos().try_into().unwrap_or(i64::MAX);
    crate::testing::wait_until_past(realtime_ns, timeout_ns)
        .unwrap_or_else(|| system::wait_until_past(realtime_ns, timeout_ns))
}
