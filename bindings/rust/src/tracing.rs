//! A timer for `tracing-subscriber`.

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

thread_local! {
    static FORMATTER: Cell<Formatter> = const { Cell::new(Formatter::utc(Precision::Micros)) };
}

impl FormatTime for Timer {
    fn format_time(&self, writer: &mut Writer<'_>) -> fmt::Result {
        // A copy, since the writer may itself log.
        let mut formatter = FORMATTER.with(Cell::get);
        let written = writer.write_str(formatter.format(crate::realtime_ns()));
        FORMATTER.with(|kept| kept.set(formatter));
        written
    }
}
