//! The same events through tracing's own timers and through ours, on a driven clock.

use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::{env, io};

use fastclock::{testing::TestClock, tracing::Timer, Precision};
use tracing_subscriber::fmt::time::{ChronoLocal, ChronoUtc, FormatTime, SystemTime};

static NOW_NS: AtomicI64 = AtomicI64::new(0);

/// It takes the place of libc's in this program, and so drives the stock timers.
#[no_mangle]
extern "C" fn clock_gettime(_clock: i32, time: &mut [i64; 2]) -> i32 {
    let ns = NOW_NS.load(SeqCst);
    *time = [ns / 1_000_000_000, ns % 1_000_000_000];
    0
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<String>>);

impl io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        *self.0.lock().unwrap() += std::str::from_utf8(bytes).unwrap();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Summer time ends in Europe, and later the program changes its zone.
fn lines(timer: impl FormatTime + Send + Sync + 'static) -> String {
    let log = Log::default();
    let out = log.clone();
    let subscriber = tracing_subscriber::fmt()
        .with_timer(timer)
        .with_writer(move || out.clone());
    let mut ns = (1_824_944_400 - 20) * 1_000_000_000;
    tracing::subscriber::with_default(subscriber.finish(), || {
        for zone in ["Europe/Berlin", "UTC", "America/St_Johns", "LMT-0:19:32"] {
            env::set_var("TZ", zone);
            ns += 2_000_000_000; // chrono looks for a change once a second
            for step in 0..200 {
                NOW_NS.store(ns, SeqCst);
                let _clock = TestClock::start(ns, 0);
                tracing::info!(order = 1250, "sent");
                ns += step * step * 12_347;
            }
        }
    });
    let text = log.0.lock().unwrap().clone();
    assert_eq!(text.lines().count(), 800);
    text
}

#[test]
fn each_timer_writes_what_the_stock_one_writes() {
    assert_eq!(lines(Timer), lines(SystemTime));
    for (precision, digits) in [
        (Precision::Seconds, ""),
        (Precision::Millis, "%.3f"),
        (Precision::Micros, "%.6f"),
        (Precision::Nanos, "%.9f"),
    ] {
        let layout = format!("%Y-%m-%dT%H:%M:%S{digits}");
        let stock = lines(ChronoUtc::new(format!("{layout}Z")));
        assert_eq!(lines(Timer::utc(precision)), stock);
        let stock = lines(ChronoLocal::new(format!("{layout}%:z")));
        assert_eq!(lines(Timer::in_zone(precision, chrono::Local)), stock);
    }
}
