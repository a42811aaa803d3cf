//! In a process of its own, since the embedded clock would make the other tests' reads fast.
#![cfg(all(feature = "embedded", native))]

use std::time::{Duration, Instant};

#[test]
fn embed_makes_reads_fast_and_leaves_a_daemon_in_charge() {
    let had_daemon = std::env::var("FASTCLOCK_EXPECT").as_deref() == Ok("fast");
    let clocksource = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    let name = std::fs::read_to_string(clocksource).unwrap_or_default();
    if !had_daemon && !["tsc\n", "arch_sys_counter\n"].contains(&name.as_str()) {
        return assert_eq!(fastclock::embed(), "counter_unfit");
    }

    assert_eq!(fastclock::embed(), "fast");
    let start = Instant::now();
    while !fastclock::is_fast() {
        assert!(start.elapsed() < Duration::from_secs(10));
        std::thread::sleep(Duration::from_millis(1));
    }
    assert_eq!(
        fastclock::status().detail.starts_with("embedded"),
        !had_daemon
    );
}
