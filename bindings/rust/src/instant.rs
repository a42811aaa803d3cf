use std::ops::{Add, AddAssign, Sub, SubAssign};
use std::sync::OnceLock;
use std::time::Duration;

/// A point on the monotonic clock, with the interface of [`std::time::Instant`].
///
/// As there, a later [`Instant::now`] is never less, in any thread, and subtraction saturates at
/// zero. It covers 292 years either side of boot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(i64);

impl Instant {
    /// The present, from an ordered read.
    #[inline(always)]
    #[must_use]
    pub fn now() -> Instant {
        Instant(crate::monotonic_ordered_ns())
    }

    /// The present, at half the cost. It is in order only with other reads of the same thread, and
    /// does not wait for work that is waiting for memory.
    #[inline(always)]
    #[must_use]
    pub fn now_plain() -> Instant {
        Instant(crate::monotonic_plain_ns())
    }

    /// The instant at a time of `CLOCK_MONOTONIC`, such as one from another process.
    #[inline]
    #[must_use]
    pub const fn from_monotonic_ns(ns: i64) -> Instant {
        Instant(ns)
    }

    /// This instant as a time of `CLOCK_MONOTONIC`.
    #[inline]
    #[must_use]
    pub const fn monotonic_ns(&self) -> i64 {
        self.0
    }

    /// The time from `earlier` to this; `None` if that is in fact later.
    #[inline]
    #[must_use]
    pub fn checked_duration_since(&self, earlier: Instant) -> Option<Duration> {
        (*self >= earlier).then(|| duration_of(self.0.abs_diff(earlier.0)))
    }

    /// The time from `earlier` to this; zero if that is in fact later.
    #[inline]
    #[must_use]
    pub fn saturating_duration_since(&self, earlier: Instant) -> Duration {
        self.checked_duration_since(earlier).unwrap_or_default()
    }

    /// The same as [`Instant::saturating_duration_since`].
    #[inline]
    #[must_use]
    pub fn duration_since(&self, earlier: Instant) -> Duration {
        self.saturating_duration_since(earlier)
    }

    /// The time since this instant; zero if it is yet to come.
    #[inline]
    #[must_use]
    pub fn elapsed(&self) -> Duration {
        Instant::now() - *self
    }

    /// The same by a plain read, for an instant that this thread took with [`Instant::now_plain`].
    #[inline(always)]
    #[must_use]
    pub fn elapsed_plain(&self) -> Duration {
        Instant::now_plain() - *self
    }

    /// `None` if the result is out of range.
    #[must_use]
    pub fn checked_add(&self, duration: Duration) -> Option<Instant> {
        self.0
            .checked_add_unsigned(duration.as_nanos().try_into().ok()?)
            .map(Instant)
    }

    /// `None` if the result is out of range.
    #[must_use]
    pub fn checked_sub(&self, duration: Duration) -> Option<Instant> {
        self.0
            .checked_sub_unsigned(duration.as_nanos().try_into().ok()?)
            .map(Instant)
    }
}

/// As [`Duration::from_nanos`], but with no division below a second. The next ordered read would wait
/// for that division, which makes a lap a fifth dearer.
#[inline(always)]
fn duration_of(ns: u64) -> Duration {
    #[cold]
    fn long_duration_of(ns: u64) -> Duration {
        Duration::from_nanos(ns)
    }

    match u32::try_from(ns) {
        Ok(ns) if ns < 1_000_000_000 => Duration::new(0, ns),
        _ => long_duration_of(ns),
    }
}

/// One instant on both clocks. `std` does not show its numbers, so this is measured once, and is then
/// within about 100 ns. Being fixed, it makes every conversion exact in its order and its distances.
fn meeting_point() -> (Instant, std::time::Instant) {
    static POINT: OnceLock<(Instant, std::time::Instant)> = OnceLock::new();

    *POINT.get_or_init(|| {
        let bracket = |_| {
            let (before, standard) = (crate::system::standard_ns(), std::time::Instant::now());
            let width = crate::system::standard_ns() - before;
            (width, Instant(before + width / 2), standard)
        };
        let (_, ours, standard) = (0..8).map(bracket).fold(bracket(0), Ord::min);
        (ours, standard)
    })
}

impl From<std::time::Instant> for Instant {
    /// It stops at the ends of the range.
    fn from(instant: std::time::Instant) -> Instant {
        let (ours, standard) = meeting_point();
        match instant.checked_duration_since(standard) {
            Some(after) => ours.checked_add(after).unwrap_or(Instant(i64::MAX)),
            None => ours
                .checked_sub(standard - instant)
                .unwrap_or(Instant(i64::MIN)),
        }
    }
}

impl From<Instant> for std::time::Instant {
    /// # Panics
    ///
    /// If `std` cannot hold it, which on Linux it always can.
    fn from(instant: Instant) -> std::time::Instant {
        let (ours, standard) = meeting_point();
        standard + (instant - ours) - (ours - instant)
    }
}

impl Add<Duration> for Instant {
    type Output = Instant;

    /// # Panics
    ///
    /// If the result is out of range.
    fn add(self, duration: Duration) -> Instant {
        self.checked_add(duration)
            .expect("the instant is too far in the future")
    }
}

impl Sub<Duration> for Instant {
    type Output = Instant;

    /// # Panics
    ///
    /// If the result is out of range.
    fn sub(self, duration: Duration) -> Instant {
        self.checked_sub(duration)
            .expect("the instant is too far in the past")
    }
}

impl AddAssign<Duration> for Instant {
    fn add_assign(&mut self, duration: Duration) {
        *self = *self + duration;
    }
}

impl SubAssign<Duration> for Instant {
    fn sub_assign(&mut self, duration: Duration) {
        *self = *self - duration;
    }
}

impl Sub for Instant {
    type Output = Duration;

    #[inline]
    fn sub(self, earlier: Instant) -> Duration {
        self.duration_since(earlier)
    }
}
