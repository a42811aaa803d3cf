//! The text, held to chrono's, since `std` has no formatter of its own.

use chrono::{DateTime, FixedOffset, Local, SecondsFormat};
use fastclock::{Formatter, Precision, Zone};

#[test]
fn any_time_in_any_order_with_any_options() {
    const SUMMER_BEGINS: i64 = 1_806_195_600_000_000_000;
    // The only test here that reads the environment. libc applies such a rule only from 1970 on.
    std::env::set_var("TZ", "CET-1CEST,M3.5.0,M10.5.0/3");
    let edges = [
        i64::MAX,
        i64::MIN,
        i64::MAX,
        -1,
        0,
        SUMMER_BEGINS - 1,
        SUMMER_BEGINS,
    ];
    for (precision, their_precision) in [
        (Precision::Seconds, SecondsFormat::Secs),
        (Precision::Millis, SecondsFormat::Millis),
        (Precision::Micros, SecondsFormat::Micros),
        (Precision::Nanos, SecondsFormat::Nanos),
    ] {
        for zone in [Zone::Utc, Zone::Fixed(-1439), Zone::Fixed(345), Zone::Local] {
            let mut formatter = Formatter::new(precision, zone).unwrap();
            let (mut random, mut ns) = (1u64, 0i64);
            for step in 0..5000 {
                random = random
                    .wrapping_mul(6_364_136_223_846_793_005)
                    .wrapping_add(1);
                ns = match edges.get(step) {
                    Some(&edge) => edge,
                    None if step % 4 == 0 => random as i64,
                    None => ns.wrapping_add(random as i64 >> 34),
                };
                let time = DateTime::from_timestamp_nanos(ns);
                let offset = match zone {
                    Zone::Utc => FixedOffset::east_opt(0).unwrap(),
                    Zone::Fixed(minutes) => FixedOffset::east_opt(minutes * 60).unwrap(),
                    Zone::Local if ns < 0 => continue,
                    Zone::Local => *time.with_timezone(&Local).offset(),
                };
                let wanted = time
                    .with_timezone(&offset)
                    .to_rfc3339_opts(their_precision, true);
                assert_eq!(formatter.format(ns), wanted);
            }
        }
    }
}

#[test]
fn a_bad_offset_is_named() {
    for minutes in [1440, -1440, i32::MIN] {
        let error = Formatter::new(Precision::Nanos, Zone::Fixed(minutes)).unwrap_err();
        assert!(error.to_string().contains("24 hours"));
    }
}
