//! For each form that it reads, prints the ns that an event takes in that form.

use std::hint::black_box;
use std::io;
use std::time::{Instant, SystemTime};

use tracing::dispatcher::{with_default, Dispatch};

const COUNT: u32 = 10_000;

fn ns_each<T>(work: impl Fn(u32) -> T) -> f64 {
    let start = Instant::now();
    for number in 0..COUNT {
        black_box(work(number));
    }
    start.elapsed().as_secs_f64() * 1e9 / f64::from(COUNT)
}

fn events() -> f64 {
    ns_each(|order| tracing::info!(order, "sent"))
}

fn main() -> io::Result<()> {
    let builder = || tracing_subscriber::fmt().with_writer(io::sink);
    let standard = Dispatch::new(builder().finish());
    let ours = Dispatch::new(builder().with_timer(fastclock::tracing::Timer).finish());

    for form in io::stdin().lines() {
        let ns = match form?.as_str() {
            "standard" => with_default(&standard, events),
            "fastclock" => with_default(&ours, events),
            "standard calls" => ns_each(|_| SystemTime::now()),
            _ => ns_each(|_| fastclock::realtime_ns()),
        };
        println!("{ns}");
    }
    Ok(())
}
