//! Timers for `tracing-subscriber`.

use std::cell::Cell;
use std::fmt;

use tracing_subscriber::fmt::{format::Writer, time::FormatTime};

use crate::{Formatter, Precision};

/// Stamps events as the default timer does, such as `2027-01-01T00:00:00.000000Z`, but from a plain read.
///
/// ```
/// let subscriber = tracing_subscriber::fmt().with_timer(fastclock::tracing::Timer).finish();
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Timer;

impl Timer {
    /// A timer in UTC with other digits, such as `2027-01-01T00:00:00.000Z`.
    #[must_use]
    pub const fn utc(precision: Precision) -> UtcTimer {
        UtcTimer(precision)
    }

    /// A timer in one of chrono's zones. With `chrono::Local` and milliseconds, it writes what
    /// `ChronoLocal::new("%Y-%m-%dT%H:%M:%S%.3f%:z")` writes. It needs the feature `tracing-chrono`.
    #[cfg(feature = "tracing-chrono")]
    #[must_use]
    pub fn in_zone<Z: chrono::TimeZone>(precision: Precision, zone: Z) -> ZonedTimer<Z> {
        ZonedTimer {
            precision,
            zone,
            kept: Default::default(),
        }
    }
}

impl FormatTime for Timer {
    fn format_time(&self, writer: &mut Writer<'_>) -> fmt::Result {
        Timer::utc(Precision::Micros).format_time(writer)
    }
}

/// See [`Timer::utc`].
#[derive(Clone, Copy, Debug)]
pub struct UtcTimer(Precision);

impl FormatTime for UtcTimer {
    fn format_time(&self, writer: &mut Writer<'_>) -> fmt::Result {
        thread_local! {
            static FORMATTERS: [Cell<Formatter>; 4] = const {
                [
                    Cell::new(Formatter::utc(Precision::Seconds)),
                    Cell::new(Formatter::utc(Precision::Millis)),
                    Cell::new(Formatter::utc(Precision::Micros)),
                    Cell::new(Formatter::utc(Precision::Nanos)),
                ]
            };
        }
        FORMATTERS.with(|formatters| {
            let kept = &formatters[self.0 as usize / 3];
            // A copy, since the writer may itself log.
            let mut formatter = kept.get();
            let written = writer.write_str(formatter.format(crate::realtime_ns()));
            kept.set(formatter);
            written
        })
    }
}

/// See [`Timer::in_zone`].
#[cfg(feature = "tracing-chrono")]
#[derive(Debug)]
pub struct ZonedTimer<Z> {
    precision: Precision,
    zone: Z,
    /// The last second, in the high 46 bits, and its offset in seconds. One word needs no lock.
    kept: std::sync::atomic::AtomicI64,
}

#[cfg(feature = "tracing-chrono")]
impl<Z: chrono::TimeZone> FormatTime for ZonedTimer<Z> {
    fn format_time(&self, writer: &mut Writer<'_>) -> fmt::Result {
        use chrono::{DateTime, FixedOffset, Offset};
        use std::sync::atomic::Ordering::Relaxed;

        // Added to an offset, so that it is positive, and a word of zero holds no second.
        const DAY: i64 = 86_400;
        const OFFSET_BITS: u32 = 18;

        let ns = crate::realtime_ns();
        let second = ns.div_euclid(1_000_000_000);
        let mut kept = self.kept.load(Relaxed);
        if kept >> OFFSET_BITS != second || kept == 0 {
            // chrono says what the zone is, so that a change of TZ or of /etc/localtime shows as it does there.
            let now = DateTime::from_timestamp_nanos(ns).with_timezone(&self.zone);
            kept = second << OFFSET_BITS | (i64::from(now.offset().fix().local_minus_utc()) + DAY);
            self.kept.store(kept, Relaxed);
        }
        let offset = ((kept & ((1 << OFFSET_BITS) - 1)) - DAY) as i32;

        if offset % 60 != 0 {
            let zone = FixedOffset::east_opt(offset).ok_or(fmt::Error)?;
            let digits = ["", "%.3f", "%.6f", "%.9f"][self.precision as usize / 3];
            let now = DateTime::from_timestamp_nanos(ns).with_timezone(&zone);
            return write!(writer, "{}", now.format(&format!("%FT%T{digits}%:z")));
        }
        let mut formatter = Formatter::new(self.precision, crate::Zone::Fixed(offset / 60))
            .map_err(|_| fmt::Error)?;
        let text = formatter.format(ns);
        match text.strip_suffix('Z') {
            Some(text) => writer.write_str(text).and(writer.write_str("+00:00")),
            None => writer.write_str(text),
        }
    }
}
