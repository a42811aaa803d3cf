//! The kernel's time at the cost of one read of the CPU's counter, the same in every process.
//!
//! No call needs set-up. On Linux, on x86-64 and arm64, reads come from the segment that
//! `fastclockd` publishes. With no daemon they come from the kernel, and on other systems from
//! `std`; [`status`] says which, and why.
//!
//! ```
//! let start = fastclock::Instant::now();
//! let stamp = fastclock::realtime_ns();
//! println!("{stamp}: took {:?}", start.elapsed());
//! ```
//!
//! # Plain and ordered reads
//!
//! An ordered read waits for the instructions before it, as `std`'s clocks do. A plain read does not,
//! and costs half as much; compare plain times only within one thread, and time no work by them.
//! The wall clocks are plain unless the name says `ordered`. The monotonic clocks and spans are
//! ordered unless the name says `plain`.

mod format;
mod instant;
#[cfg_attr(native, path = "native.rs")]
#[cfg_attr(not(native), path = "portable.rs")]
mod system;
pub mod testing;
#[cfg(feature = "tracing")]
pub mod tracing;
mod true_time;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use format::{Formatter, Precision, Zone, ZoneError};
pub use instant::Instant;
pub use true_time::{true_time, wait_until_past, Interval, SyncState};

/// In the order of the segment's arrays.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
enum Clock {
    Monotonic,
    Realtime,
    Boottime,
    Tai,
}

/// Nanoseconds since 1970, from a plain read.
#[inline(always)]
pub fn realtime_ns() -> i64 {
    system::read(Clock::Realtime, false)
}

/// Nanoseconds since 1970, from an ordered read.
#[inline(always)]
pub fn realtime_ordered_ns() -> i64 {
    system::read(Clock::Realtime, true)
}

/// `CLOCK_MONOTONIC`, from an ordered read.
#[inline(always)]
pub fn monotonic_ns() -> i64 {
    system::read(Clock::Monotonic, true)
}

/// `CLOCK_MONOTONIC`, from a plain read. It does not wait for work that is waiting for memory, so a
/// short duration from it can be far too small.
#[inline(always)]
pub fn monotonic_plain_ns() -> i64 {
    system::read(Clock::Monotonic, false)
}

/// The same as [`monotonic_ns`].
#[inline(always)]
pub fn monotonic_ordered_ns() -> i64 {
    system::read(Clock::Monotonic, true)
}

/// `CLOCK_TAI`, from a plain read. It equals realtime until a time daemon has told the kernel their
/// difference.
///
/// # Panics
///
/// Except on Linux, on x86-64 or arm64; as do the next four.
#[inline(always)]
pub fn tai_ns() -> i64 {
    system::read(Clock::Tai, false)
}

/// `CLOCK_TAI`, from an ordered read.
#[inline(always)]
pub fn tai_ordered_ns() -> i64 {
    system::read(Clock::Tai, true)
}

/// `CLOCK_BOOTTIME`, which also counts the time in suspend, from an ordered read.
#[inline(always)]
pub fn boottime_ns() -> i64 {
    system::read(Clock::Boottime, true)
}

/// `CLOCK_BOOTTIME`, from a plain read.
#[inline(always)]
pub fn boottime_plain_ns() -> i64 {
    system::read(Clock::Boottime, false)
}

/// The same as [`boottime_ns`].
#[inline(always)]
pub fn boottime_ordered_ns() -> i64 {
    system::read(Clock::Boottime, true)
}

/// A recent wall-clock time: the daemon's coarse time if `CoarseInterval=` is set, or the kernel's.
#[inline(always)]
pub fn realtime_coarse_ns() -> i64 {
    system::read_coarse(Clock::Realtime)
}

/// A recent monotonic time, likewise.
#[inline(always)]
pub fn monotonic_coarse_ns() -> i64 {
    system::read_coarse(Clock::Monotonic)
}

/// The wall-clock time, from an ordered read, as [`SystemTime::now`] gives it.
#[inline]
pub fn system_time_ordered() -> SystemTime {
    to_system_time(realtime_ordered_ns())
}

/// The wall-clock time, from a plain read. Unlike that of [`SystemTime::now`], it can be a
/// microsecond earlier than a time that another thread has just handed over.
#[inline]
pub fn system_time() -> SystemTime {
    to_system_time(realtime_ns())
}

#[inline]
fn to_system_time(ns: i64) -> SystemTime {
    let distance = Duration::from_nanos(ns.unsigned_abs());
    if ns >= 0 {
        UNIX_EPOCH + distance
    } else {
        UNIX_EPOCH - distance
    }
}

/// A wall-clock start, and a duration that steps of the clock do not touch.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    realtime_ns: i64,
    started: Instant,
}

impl Span {
    /// Starts a span now, with one ordered read of the counter.
    #[inline(always)]
    pub fn start() -> Span {
        let (realtime_ns, monotonic_ns) = system::read_both();
        Span {
            realtime_ns,
            started: Instant::from_monotonic_ns(monotonic_ns),
        }
    }

    /// When it began.
    #[inline]
    pub fn start_time(&self) -> SystemTime {
        to_system_time(self.realtime_ns)
    }

    /// How long ago it began.
    #[inline(always)]
    pub fn elapsed(&self) -> Duration {
        Instant::now() - self.started
    }

    /// How long ago it began. It also starts the span again at that same instant, so stages that
    /// follow each other cost one read each, and add up to the whole exactly.
    #[inline(always)]
    pub fn lap(&mut self) -> Duration {
        let before = std::mem::replace(self, Span::start());
        self.started - before.started
    }
}

/// Whether reads may look for the daemon's segment after [`attach`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    /// They may, while there is no daemon.
    Allowed,
    /// No other call opens or maps a file. This is for a program that is about to forbid system calls.
    Never,
}

/// Looks for the daemon's segment now, even where a read would not, and says what came of that.
pub fn attach(retry: Retry) -> Status {
    system::attach(retry == Retry::Never);
    status()
}

/// Starts the embedded clock, a thread that makes reads fast where no daemon runs. It does not wait.
///
/// Returns `"fast"`, or else why reads will not be, as in [`Status::reason`].
#[cfg(feature = "embedded")]
pub fn embed() -> &'static str {
    system::embed()
}

/// Whether a read now would come from the counter.
pub fn is_fast() -> bool {
    system::is_fast()
}

/// Which source this process reads, and why.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// Whether reads come from the counter.
    pub fast: bool,
    /// A stable word, such as `fast` or `segment_missing`, as `fastclockctl` gives them.
    pub reason: &'static str,
    /// The same as a sentence.
    pub explanation: &'static str,
    /// The daemon's verdict on the counter; empty with no segment.
    pub detail: String,
    /// Our monotonic time minus the kernel's, measured during the call.
    pub distance_ns: i64,
    /// The most that the two are apart, for as long as the kernel keeps its rate.
    pub error_bound: Duration,
    /// The counter's rate; 0 on the kernel's clock.
    pub counter_hz: u64,
}

/// Says which source this process reads, and why. It takes about a microsecond.
pub fn status() -> Status {
    system::status()
}
