//! The Rust binding beside its peers. The cases take turns, and a ratio is the median over the rounds.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::{Duration, Instant, SystemTime};

const ROUNDS: usize = 400;
const CALLS: u32 = 10_000;

#[inline(never)]
fn cost_ns<T>(mut read: impl FnMut() -> T) -> f64 {
    let start = Instant::now();
    for _ in 0..CALLS {
        black_box(read());
    }
    start.elapsed().as_nanos() as f64 / f64::from(CALLS)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

#[inline(always)]
fn bare_counter() -> u64 {
    // SAFETY: every CPU of these architectures has the instruction.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        let counter = std::arch::x86_64::_rdtsc();
        #[cfg(target_arch = "aarch64")]
        let counter = {
            let value: u64;
            std::arch::asm!("mrs {}, cntvct_el0", out(reg) value);
            value
        };
        counter
    }
}

#[inline(always)]
fn ordered_counter() -> u64 {
    // SAFETY: as above.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::x86_64::_mm_lfence();
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("isb");
    }
    bare_counter()
}

/// A clock's elapsed time minus the kernel's, both counted from `origin`.
fn distance_ns(origin: Instant, elapsed: &dyn Fn() -> Duration) -> f64 {
    let bracket = |_| {
        let (before, ours, after) = (origin.elapsed(), elapsed(), origin.elapsed());
        ours.as_nanos() as f64 - (before + after).as_nanos() as f64 / 2.0
    };
    median((0..1001).map(bracket).collect())
}

fn show_drift() {
    let origin = Instant::now();
    let (ours, quanta, fastant) = (
        fastclock::Instant::now(),
        quanta::Instant::now(),
        fastant::Instant::now(),
    );
    let clocks: [(&str, &dyn Fn() -> Duration); 3] = [
        ("fastclock", &|| fastclock::Instant::now_plain() - ours),
        ("quanta", &|| quanta.elapsed()),
        ("fastant", &|| fastant.elapsed()),
    ];
    let at_first = clocks.map(|(_, elapsed)| distance_ns(origin, elapsed));
    std::thread::sleep(Duration::from_secs(60));
    for ((name, elapsed), first_ns) in clocks.into_iter().zip(at_first) {
        let what = format!("{name}: distance from the kernel after a minute");
        println!(
            "  {what:<58} {:9.0} ns",
            distance_ns(origin, elapsed) - first_ns
        );
    }
}

/// fastant calibrates before `main`, so its start is the CPU time that the process has had by then.
fn show_starts() {
    let show = |what: &str, ms: f64| println!("  {what:<58} {ms:9.3} ms");
    let ms_of = |work: &dyn Fn()| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1e3
    };
    let schedstat = std::fs::read_to_string("/proc/self/schedstat").unwrap_or_default();
    let cpu_ns = schedstat.split(' ').next().and_then(|ns| ns.parse().ok());

    show(
        "before main, with fastant",
        cpu_ns.unwrap_or(f64::NAN) / 1e6,
    );
    show(
        "quanta's first read",
        ms_of(&|| _ = black_box(quanta::Instant::now())),
    );
    show(
        "embed, and the first read",
        ms_of(&|| _ = black_box((fastclock::embed(), fastclock::realtime_ns()))),
    );
    std::thread::sleep(Duration::from_millis(100));
}

fn main() {
    let embeds = std::env::args().any(|word| word == "embedded");
    let want_fast = embeds || std::env::var("FASTCLOCK_SEGMENT").as_deref() != Ok("/nonexistent");
    if embeds {
        show_starts();
    }
    let quanta = quanta::Clock::new();
    let mut ns: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    let mut formatter = fastclock::Formatter::default();
    let mut span = fastclock::Span::start();
    let mut slow_rounds = 0;

    for _ in 0..ROUNDS {
        for (name, cost) in [
            ("rdtsc", cost_ns(bare_counter)),
            ("lfence; rdtsc", cost_ns(ordered_counter)),
            ("lap", cost_ns(|| span.lap())),
            ("plain", cost_ns(fastclock::realtime_ns)),
            (
                "a read, and its text",
                cost_ns(|| black_box(formatter.format(fastclock::realtime_ns())).len()),
            ),
            ("now_plain", cost_ns(fastclock::Instant::now_plain)),
            ("quanta", cost_ns(|| quanta.now())),
            ("fastant", cost_ns(fastant::Instant::now)),
            ("Instant::now", cost_ns(fastclock::Instant::now)),
            ("std Instant::now", cost_ns(Instant::now)),
            (
                "a sample, by plain reads",
                cost_ns(|| fastclock::Instant::now_plain().elapsed_plain()),
            ),
            ("std sample", cost_ns(|| Instant::now().elapsed())),
            ("system_time", cost_ns(fastclock::system_time)),
            ("std SystemTime::now", cost_ns(SystemTime::now)),
        ] {
            ns.entry(name).or_default().push(cost);
        }
        slow_rounds += usize::from(fastclock::is_fast() != want_fast);
    }
    assert!(
        slow_rounds <= ROUNDS / 20,
        "reads were not from the expected source"
    );

    for (name, costs) in &ns {
        println!("  {name:<58} {:9.3} ns", median(costs.clone()));
    }
    let targets = if want_fast {
        vec![
            ("plain", "rdtsc", 1.03),
            ("now_plain", "quanta", 1.02),
            ("lap", "lfence; rdtsc", 1.15),
            ("a read, and its text", "std SystemTime::now", 0.7),
            ("Instant::now", "std Instant::now", 1.0),
            ("a sample, by plain reads", "std sample", 0.55),
        ]
    } else {
        vec![
            ("system_time", "std SystemTime::now", 1.25),
            ("Instant::now", "std Instant::now", 1.25),
        ]
    };
    for (name, peer, target) in targets {
        let ratio = median(
            ns[name]
                .iter()
                .zip(&ns[peer])
                .map(|(ours, theirs)| ours / theirs)
                .collect(),
        );
        let verdict = if ratio <= target { "met" } else { "MISSED" };
        println!(
            "  {:<58} {ratio:9.3} x   target {target:<5} {verdict}",
            format!("{name} / {peer}")
        );
    }
    if want_fast {
        show_drift();
    }
}
