//! Times as RFC 3339 text.

use std::{error, fmt};

#[cfg(native)]
use crate::system::local_offset_minutes;

/// How many digits follow the second. Those beyond are cut off, not rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// None.
    Seconds = 0,
    /// Three.
    Millis = 3,
    /// Six.
    Micros = 6,
    /// Nine.
    #[default]
    Nanos = 9,
}

/// Whose wall clock the text shows. An offset of zero is written as `Z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Zone {
    /// UTC.
    #[default]
    Utc,
    /// That many minutes east of UTC, from -1439 to 1439.
    Fixed(i32),
    /// The process's own, from `localtime_r`: only on 64-bit Linux and macOS.
    Local,
}

/// A [`Zone`] that cannot be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ZoneError(&'static str);

impl fmt::Display for ZoneError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0)
    }
}

impl error::Error for ZoneError {}

/// Writes times such as `2027-01-01T00:00:00.000000000Z`, and allocates nothing. It keeps the text of the
/// last second, so give each thread its own.
///
/// ```
/// use fastclock::{Formatter, Precision, Zone};
///
/// let mut formatter = Formatter::new(Precision::Millis, Zone::Fixed(60))?;
/// assert_eq!(formatter.format(1_500_000), "1970-01-01T01:00:00.001+01:00");
/// println!("{}", formatter.format(fastclock::realtime_ns()));
/// # Ok::<(), fastclock::ZoneError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Formatter {
    zone: Zone,
    second_ns: u64,
    /// The length of that second; 0 if its text may not be used again.
    kept_ns: u64,
    zone_text: [u8; 8],
    zone_at: usize,
    length: usize,
    text: [u8; 40],
}

const SECOND_NS: i64 = 1_000_000_000;
const MOST_MINUTES: i32 = 24 * 60 - 1;
const HAS_LOCAL_ZONE: bool = cfg!(all(
    target_pointer_width = "64",
    any(target_os = "linux", target_os = "macos")
));

impl Default for Formatter {
    fn default() -> Formatter {
        Formatter::utc(Precision::Nanos)
    }
}

impl Formatter {
    /// One for UTC.
    #[must_use]
    pub const fn utc(precision: Precision) -> Formatter {
        let digits = precision as usize;
        Formatter {
            zone: Zone::Utc,
            second_ns: 0,
            kept_ns: 0,
            zone_text: [0; 8],
            zone_at: 19 + (digits > 0) as usize + digits,
            length: 0,
            text: [0; 40],
        }
    }

    /// One for any zone.
    pub fn new(precision: Precision, zone: Zone) -> Result<Formatter, ZoneError> {
        match zone {
            Zone::Fixed(minutes) if !(-MOST_MINUTES..=MOST_MINUTES).contains(&minutes) => {
                Err(ZoneError("the offset from UTC must be less than 24 hours"))
            }
            Zone::Local if !HAS_LOCAL_ZONE => {
                Err(ZoneError("the local zone is not known on this system"))
            }
            _ => Ok(Formatter {
                zone,
                ..Formatter::utc(precision)
            }),
        }
    }

    /// The text of that many nanoseconds since 1970.
    #[inline(always)]
    pub fn format(&mut self, realtime_ns: i64) -> &str {
        if (realtime_ns as u64).wrapping_sub(self.second_ns) >= self.kept_ns {
            self.keep_second(realtime_ns.div_euclid(SECOND_NS));
        }
        let fraction = (realtime_ns as u64).wrapping_sub(self.second_ns) as u32;
        let (first, first_five) = (fraction / 100_000_000, fraction / 10_000);
        let rest = eight_digits(first_five - first * 10_000, fraction - first_five * 10_000);

        // All nine digits are written, and then the zone over those that are not wanted.
        self.text[20] = b'0' + first as u8;
        self.text[21..29].copy_from_slice(&rest);
        self.text[self.zone_at % 32..][..8].copy_from_slice(&self.zone_text);
        // SAFETY: every byte that is ever written there is ASCII, and the length is at most 35.
        unsafe { std::str::from_utf8_unchecked(self.text.get_unchecked(..self.length)) }
    }

    #[cold]
    fn keep_second(&mut self, second: i64) {
        let minutes = match self.zone {
            Zone::Utc => 0,
            Zone::Fixed(minutes) => minutes,
            Zone::Local => local_offset_minutes(second),
        };
        // Counting from 1 March 1600 puts each leap day last in its four years and its 400. In quarters
        // of a day, every century and every year of one then has the same length.
        let since = (second + i64::from(minutes) * 60 + 135_080 * 86_400) as u64;
        let (quarters, in_day) = ((since / 86_400) as u32 * 4 + 3, (since % 86_400) as u32);
        let in_century = (quarters % 146_097) | 3;
        let day = in_century % 1461 / 4;
        // From March on, every five months have 153 days.
        let month = (5 * day + 2) / 153;
        let year = 1600 + quarters / 146_097 * 100 + in_century / 1461 + month / 10;

        self.text[..20].copy_from_slice(b"0000-00-00T00:00:00.");
        for (at, number) in [
            (0, year / 100),
            (2, year % 100),
            (5, (month + 2) % 12 + 1),
            (8, day - (153 * month + 2) / 5 + 1),
            (11, in_day / 3600),
            (14, in_day / 60 % 60),
            (17, in_day % 60),
        ] {
            self.text[at..at + 2].copy_from_slice(&two_digits(number));
        }
        let size = minutes.unsigned_abs();
        let (hours, rest) = (two_digits(size / 60), two_digits(size % 60));
        let sign = [b'-', b'Z', b'+'][(minutes.signum() + 1) as usize];
        self.zone_text = [sign, hours[0], hours[1], b':', rest[0], rest[1], 0, 0];
        self.length = self.zone_at + if minutes == 0 { 1 } else { 6 };
        self.second_ns = second.wrapping_mul(SECOND_NS) as u64;
        // The first and the last second reach past the range, and would wrap round to each other.
        let is_whole = (i64::MIN / SECOND_NS..i64::MAX / SECOND_NS).contains(&second);
        self.kept_ns = if is_whole { SECOND_NS as u64 } else { 0 };
    }
}

fn two_digits(number: u32) -> [u8; 2] {
    [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]
}

/// Each step splits every lane in two, by a multiplication that is exact for what that lane can hold.
#[inline(always)]
fn eight_digits(high_four: u32, low_four: u32) -> [u8; 8] {
    let fours = u64::from(high_four) | u64::from(low_four) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = (fours << 16) - hundreds * ((100 << 16) - 1);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    (((twos << 8) - tens * ((10 << 8) - 1)) | 0x3030_3030_3030_3030).to_le_bytes()
}

/// RFC 3339 has no seconds in an offset, as some zones had until 1972. They are dropped from the offset
/// and not from the time, so the text still names the right instant.
#[cfg(all(
    not(native),
    target_pointer_width = "64",
    any(target_os = "linux", target_os = "macos")
))]
fn local_offset_minutes(second: i64) -> i32 {
    #[repr(C)]
    #[derive(Default)]
    struct Tm {
        fields: [i32; 9],
        offset_seconds: i64,
        zone_name: usize,
    }
    extern "C" {
        fn localtime_r(second: &i64, local: &mut Tm) -> *mut Tm;
    }
    let mut local = Tm::default();
    // SAFETY: that is libc's struct tm on these systems. If the call fails, the offset stays 0.
    unsafe { localtime_r(&second, &mut local) };
    (local.offset_seconds / 60).clamp((-MOST_MINUTES).into(), MOST_MINUTES.into()) as i32
}

#[cfg(not(all(
    target_pointer_width = "64",
    any(target_os = "linux", target_os = "macos")
)))]
fn local_offset_minutes(_: i64) -> i32 {
    unreachable!("Formatter::new refuses the local zone here")
}
