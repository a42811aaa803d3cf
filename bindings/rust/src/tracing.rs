//! A timer for `tracing-subscriber`.

use std::fmt;

use tracing_subscriber::fmt::{format::Writer, time::FormatTime};

/// Stamps events as the default timer does, such as `2027-01-01T00:00:00.000000Z`.
///
/// ```
/// let subscriber = tracing_subscriber::fmt().with_timer(fastclock::tracing::Timer).finish();
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Timer;

impl FormatTime for Timer {
    fn format_time(&self, writer: &mut Writer<'_>) -> fmt::Result {
        let micros = crate::realtime_ns().div_euclid(1000);
        let (days, micros) = (
            micros.div_euclid(86_400_000_000),
            micros.rem_euclid(86_400_000_000),
        );
        let (year, month, day) = date_of(days);
        let seconds = micros / 1_000_000;

        // By hand: the formatting machinery would cost several times the read.
        let mut text = *b"0000-00-00T00:00:00.000000Z";
        for (end, mut number) in [
            (4, year),
            (7, month),
            (10, day),
            (13, seconds / 3600),
            (16, seconds / 60 % 60),
            (19, seconds % 60),
            (26, micros % 1_000_000),
        ] {
            for digit in text[..end]
                .iter_mut()
                .rev()
                .take_while(|digit| **digit == b'0')
            {
                *digit += (number % 10) as u8;
                number /= 10;
            }
        }
        writer.write_str(std::str::from_utf8(&text).map_err(|_| fmt::Error)?)
    }
}

/// The Gregorian date that many days after 1970 began.
fn date_of(days: i64) -> (i64, i64, i64) {
    // Counting from 1 March 1600 puts each leap day last in its year, 4 years, century and 400 years.
    let mut day = days + 135_080;
    let mut year = 1600;
    for (period_days, period_years, most) in [
        (146_097, 400, 9),
        (36_524, 100, 3),
        (1461, 4, 24),
        (365, 1, 3),
    ] {
        let periods = (day / period_days).min(most);
        day -= periods * period_days;
        year += periods * period_years;
    }
    // From March on, every five months have 153 days.
    let month = (5 * day + 2) / 153;
    (
        year + month / 10,
        (month + 2) % 12 + 1,
        day - (153 * month + 2) / 5 + 1,
    )
}
