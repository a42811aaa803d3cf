//! Durations of work that waits for memory, which a plain read would miss.

use std::hint::black_box;
use std::time::Duration;

use fastclock::{Instant, Span};

/// Far more than a CPU's caches hold.
const NODES: usize = 1 << 24;

struct List {
    nodes: Vec<usize>,
    place: usize,
}

impl List {
    /// Each load's address depends on the load before.
    #[inline(always)]
    fn follow(&mut self, count: usize) {
        let mut next = self.place;
        for _ in 0..count {
            // SAFETY: the index is in range. The compiler keeps a volatile load between the reads.
            let step = unsafe { self.nodes.as_ptr().add(next).read_volatile() };
            next = (next * 1664525 + step) % NODES;
        }
        self.place = next;
    }
}

macro_rules! timer {
    ($start:expr, $end:expr) => {
        |list: &mut List, count: usize| -> Duration {
            let start = $start;
            list.follow(count);
            ($end)(start)
        }
    };
}

fn between(start: i64, end: i64) -> Duration {
    Duration::from_nanos(end.abs_diff(start))
}

fn median(mut values: Vec<Duration>) -> Duration {
    values.sort();
    values[values.len() / 2]
}

#[test]
fn every_default_duration_sees_cache_misses_and_does_not_charge_the_next() {
    if std::env::var("FASTCLOCK_EXPECT").as_deref() != Ok("fast") {
        return;
    }
    let standard = timer!(std::time::Instant::now(), |at: std::time::Instant| at
        .elapsed());
    let timers: [fn(&mut List, usize) -> Duration; 5] = [
        timer!(fastclock::monotonic_ns(), |at| between(
            at,
            fastclock::monotonic_ns()
        )),
        timer!(fastclock::boottime_ns(), |at| between(
            at,
            fastclock::boottime_ns()
        )),
        timer!(Instant::now(), |at: Instant| at.elapsed()),
        timer!(Span::start(), |span: Span| span.elapsed()),
        timer!(Span::start(), |mut span: Span| span.lap()),
    ];
    let mut list = List {
        nodes: black_box(vec![1; NODES]),
        place: 0,
    };

    for timer in timers {
        let trials: Vec<_> = (0..2001)
            .map(|_| {
                [
                    standard(&mut list, 8),
                    timer(&mut list, 8),
                    timer(&mut list, 0),
                ]
            })
            .collect();
        let [work, ours, next] =
            [0, 1, 2].map(|i| median(trials.iter().map(|each| each[i]).collect()));
        assert!(
            ours > work / 2 && ours < work * 2 && next < work / 2,
            "{ours:?} and then {next:?}, for {work:?}"
        );
    }
}

#[test]
fn laps_follow_each_other_with_no_gap() {
    let mut span = Span::start();
    let first = span;
    let sum: Duration = (0..100_000).map(|_| span.lap()).sum();

    assert!(sum > Duration::ZERO && sum <= first.elapsed());
    assert!(span.start_time() > first.start_time());
    // The first span is longer than the last by the sum, give or take the time between two reads.
    let (outer, inner, outer_again) = (first.elapsed(), span.elapsed(), first.elapsed());
    assert!(outer <= inner + sum && inner + sum <= outer_again);
}
