//! The Rust recipes, each beside the standard way. tests/bench/programs/recipes.py says how it is run.

mod recipes;

use std::fmt::Debug;
use std::hint::black_box;
use std::io;
use std::time::Instant;

use fastclock::{tracing::Timer, Precision};
use tracing::subscriber::{with_default, Subscriber};
use tracing_subscriber::fmt::time::{ChronoLocal, FormatTime, SystemTime};

const BATCH: u32 = 10_000;

fn run<T: Debug>(form: &str, work: impl Fn() -> T) {
    if form == "show" {
        let _clock = fastclock::testing::TestClock::start(1_798_761_600_123_456_789, 0);
        return println!("{:?}", work());
    }
    for _ in io::stdin().lines() {
        let start = Instant::now();
        for _ in 0..BATCH {
            black_box(work());
        }
        println!("{}", start.elapsed().as_secs_f64() * 1e9 / f64::from(BATCH));
    }
}

fn to_nowhere(timer: impl FormatTime + Send + Sync + 'static) -> impl Subscriber + Send + Sync {
    let builder = tracing_subscriber::fmt().with_writer(io::sink);
    builder.with_timer(timer).finish()
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let form = arguments[2].as_str();
    let events = || run(form, || tracing::info!(order = 1250, "sent"));

    match (arguments[1].as_str(), form) {
        ("tracing", "standard") => with_default(to_nowhere(SystemTime), events),
        ("tracing", _) => with_default(to_nowhere(Timer), events),
        ("tracing-local", "standard") => {
            let timer = ChronoLocal::new("%Y-%m-%dT%H:%M:%S%.3f%:z".into());
            with_default(to_nowhere(timer), events);
        }
        ("tracing-local", "show") => with_default(recipes::subscriber(), events),
        ("tracing-local", _) => with_default(
            to_nowhere(Timer::in_zone(Precision::Millis, chrono::Local)),
            events,
        ),
        ("chrono", "standard") => run(form, chrono::Utc::now),
        ("chrono", _) => run(form, recipes::chrono_now),
        (_, "standard") => run(form, jiff::Timestamp::now),
        _ => run(form, recipes::jiff_now),
    }
}
