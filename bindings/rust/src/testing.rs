//! A clock that tests drive.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use crate::{system, Clock, Interval, SyncState};

/// While this lives, reads of this crate give the test's time, which stands still between calls. One
/// that the same thread makes meanwhile hides it, until that one is dropped.
///
/// Cargo runs tests on threads of one process, so most tests want [`TestClock::for_thread`].
///
/// ```
/// use std::time::Duration;
///
/// let clock = fastclock::testing::TestClock::for_thread();
/// let start = fastclock::Instant::now();
/// clock.advance(Duration::from_secs(3));
/// assert_eq!(start.elapsed(), Duration::from_secs(3));
/// ```
#[derive(Debug)]
#[must_use = "real time returns when this is dropped"]
pub struct TestClock {
    number: u64,
    _stays_on_its_thread: PhantomData<MutexGuard<'static, ()>>,
}

impl TestClock {
    /// Stops time at the present, for this thread alone.
    pub fn for_thread() -> TestClock {
        TestClock::begin(false, None)
    }

    /// Stops time at these readings, for every thread that has no clock of its own. If another thread has
    /// such a clock, this waits until that is dropped. Keep tests that need the real time in another file.
    pub fn start(realtime_ns: i64, monotonic_ns: i64) -> TestClock {
        TestClock::begin(true, Some((realtime_ns, monotonic_ns)))
    }

    /// Does the same at the present, so that an earlier instant keeps its meaning.
    pub fn start_now() -> TestClock {
        TestClock::begin(true, None)
    }

    /// Lets time pass, on every clock.
    ///
    /// # Panics
    ///
    /// If that is over 292 years.
    pub fn advance(&self, by: Duration) {
        let by_ns = by.as_nanos().try_into().expect("too long a time");
        self.change(|time| time.advance(by_ns));
    }

    /// Makes [`true_time`](crate::true_time) give this state, and the wall clock give or take `error`.
    /// It starts as synchronized, with no error. A commit wait does not sleep, but moves this clock to the
    /// wait's end or its timeout.
    pub fn set_sync(&self, state: SyncState, error: Duration) {
        let error_ns = error.as_nanos().try_into().unwrap_or(i64::MAX);
        self.change(|time| (time.state, time.error_ns) = (state, error_ns));
    }

    /// Sets the wall clock forward or back. Instants and spans do not move.
    pub fn step(&self, by_ns: i64) {
        self.change(|time| time.realtime_ns = time.realtime_ns.saturating_add(by_ns));
    }

    fn begin(is_shared: bool, times: Option<(i64, i64)>) -> TestClock {
        FIND.get_or_init(|| find);
        let mut all = lock();
        while is_shared
            && all
                .clocks
                .iter()
                .any(|other| other.is_shared && !other.is_mine())
        {
            all = TURN.wait(all).unwrap_or_else(PoisonError::into_inner);
        }
        // Until it is in the list, this thread's reads are of the real time. An allocator may make some.
        IS_CHANGING.with(|is| is.set(true));
        let outer = all
            .innermost()
            .filter(|outer| outer.is_mine())
            .map(|outer| outer.time);
        let (realtime_ns, monotonic_ns) = times
            .or(outer.map(|outer| (outer.realtime_ns, outer.monotonic_ns)))
            .unwrap_or_else(|| (crate::realtime_ordered_ns(), crate::monotonic_ordered_ns()));
        all.made += 1;
        let number = all.made;
        let time = Time {
            realtime_ns,
            monotonic_ns,
            state: SyncState::Synchronized,
            error_ns: 0,
        };
        all.clocks.push(Entry {
            number,
            thread: this_thread(),
            is_shared,
            time,
        });
        IS_CHANGING.with(|is| is.set(false));
        system::close_fast_path(true);
        TestClock {
            number,
            _stays_on_its_thread: PhantomData,
        }
    }

    fn change(&self, change: impl FnOnce(&mut Time)) {
        if let Some(entry) = lock()
            .clocks
            .iter_mut()
            .find(|entry| entry.number == self.number)
        {
            change(&mut entry.time);
        }
    }
}

impl Drop for TestClock {
    fn drop(&mut self) {
        let mut all = lock();
        all.clocks.retain(|entry| entry.number != self.number);
        system::close_fast_path(!all.clocks.is_empty());
        TURN.notify_all();
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Time {
    realtime_ns: i64,
    monotonic_ns: i64,
    state: SyncState,
    error_ns: i64,
}

impl Time {
    #[inline]
    pub(crate) fn ns(&self, clock: Clock) -> i64 {
        match clock {
            Clock::Realtime | Clock::Tai => self.realtime_ns,
            Clock::Monotonic | Clock::Boottime => self.monotonic_ns,
        }
    }

    pub(crate) fn interval(&self) -> Interval {
        let earliest_ns = self.realtime_ns.saturating_sub(self.error_ns);
        Interval::new(
            earliest_ns,
            self.realtime_ns.saturating_add(self.error_ns),
            self.state as u64,
        )
    }

    fn advance(&mut self, by_ns: i64) {
        self.realtime_ns = self.realtime_ns.saturating_add(by_ns);
        self.monotonic_ns = self.monotonic_ns.saturating_add(by_ns);
    }
}

struct Entry {
    number: u64,
    thread: usize,
    is_shared: bool,
    time: Time,
}

impl Entry {
    fn is_mine(&self) -> bool {
        self.thread == this_thread()
    }
}

struct All {
    clocks: Vec<Entry>,
    made: u64,
}

impl All {
    /// The one that this thread reads: its own latest, or else the latest that is shared.
    fn innermost(&mut self) -> Option<&mut Entry> {
        let own = self.clocks.iter().rposition(Entry::is_mine);
        let at = own.or_else(|| self.clocks.iter().rposition(|entry| entry.is_shared))?;
        self.clocks.get_mut(at)
    }
}

static ALL: Mutex<All> = Mutex::new(All {
    clocks: Vec::new(),
    made: 0,
});
static TURN: Condvar = Condvar::new();
/// Reads call `find` through this, so that a program with no mock clock neither links it nor locks.
static FIND: OnceLock<fn() -> Option<Time>> = OnceLock::new();

thread_local! {
    static IS_CHANGING: Cell<bool> = const { Cell::new(false) };
}

/// Unlike `thread::current`, this works while a thread ends.
fn this_thread() -> usize {
    IS_CHANGING.with(|cell| cell.as_ptr() as usize)
}

/// A test that has failed leaves the list whole.
fn lock() -> MutexGuard<'static, All> {
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

fn find() -> Option<Time> {
    if IS_CHANGING.with(Cell::get) {
        return None;
    }
    lock().innermost().map(|entry| entry.time)
}

/// The time of the clock that this thread reads; `None` for the real one.
#[inline(always)]
pub(crate) fn shown() -> Option<Time> {
    FIND.get().and_then(|find| find())
}

/// `None` on the real clock. It holds the lock throughout, so that two threads' waits do not add up.
pub(crate) fn wait_until_past(realtime_ns: i64, timeout_ns: i64) -> Option<bool> {
    FIND.get()?;
    let mut all = lock();
    let time = &mut all.innermost()?.time;
    let needed_ns = realtime_ns
        .saturating_sub(time.interval().earliest_ns)
        .saturating_add(1)
        .max(0);
    let gets_there = time.state != SyncState::Unknown && needed_ns <= timeout_ns;
    time.advance(if gets_there { needed_ns } else { timeout_ns });
    Some(gets_there)
}
