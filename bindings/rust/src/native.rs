//! The inline read of `<fastclock/read.h>`, in Rust, over the C core's window.

use std::arch::asm;
use std::ffi::{c_char, c_int, c_uint, CStr};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crate::{testing, Clock, Interval, Status};

const PAGE_BYTES: usize = if cfg!(target_arch = "aarch64") {
    65536
} else {
    4096
};
const GATE_TICK: u64 = 1 << 32;
const LEASE_NS: u64 = 1 << 29;
const OWNER_ALIVE: u64 = 0x3fff_ffff;

/// A word that the daemon or the C core writes.
#[repr(transparent)]
struct Shared(AtomicU64);

impl Shared {
    /// Only a relaxed load is defined on memory that is read-only; the fence makes it an acquire.
    #[inline(always)]
    fn get(&self) -> u64 {
        let value = self.0.load(Ordering::Relaxed);
        std::sync::atomic::fence(Ordering::Acquire);
        value
    }
}

#[repr(C)]
struct Slot {
    end: Shared,
    begin: Shared,
    mult: Shared,
    base_ns: [Shared; 4],
    _error: Shared,
}

#[repr(C)]
struct Bound {
    begin: Shared,
    cycles: Shared,
    ends_ns: [Shared; 2],
    mults: [Shared; 2],
    state_and_doubt: Shared,
    _rest: [Shared; 9],
}

#[repr(C)]
struct Window {
    _head: [Shared; 16],
    ring: [Slot; 2],
    tick_owner: Shared,
    tick_ns: [Shared; 2],
    _report: [Shared; 61],
    bound_sequence: Shared,
    _reserved: [Shared; 7],
    bounds: [Bound; 2],
    _rest: [Shared; PAGE_BYTES / 8 - 136],
    gate: Shared,
    lease_ns: Shared,
}

impl Window {
    /// Whether the process's clocks are still taken to be the segment's, at the realtime in `word`.
    #[inline(always)]
    fn lease_covers(&self, word: &Shared) -> bool {
        word.get().wrapping_sub(self.lease_ns.get()) < LEASE_NS
    }
}

const REALTIME: usize = Clock::Realtime as usize;

#[repr(C)]
struct StatusInfo {
    source: c_int,
    reason: c_int,
    distance_ns: i64,
    error_bound_ns: i64,
    counter_hz: u64,
    detail: [u8; 192],
    reserved: [u64; 12],
}

#[link(name = "fastclock-client", kind = "static")]
extern "C" {
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "process_window")]
    static fastclock_rust_process_window: Window;
    #[cold]
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "missed_ns")]
    fn fastclock_rust_missed_ns(clock: Clock) -> i64;
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "missed_realtime_coarse_ns")]
    fn fastclock_rust_missed_realtime_coarse_ns() -> i64;
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "missed_monotonic_coarse_ns")]
    fn fastclock_rust_missed_monotonic_coarse_ns() -> i64;
    #[cold]
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "missed_true_time")]
    fn fastclock_rust_missed_true_time(ends_ns: *mut [i64; 2]) -> c_int;
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "wait_until_past")]
    fn fastclock_rust_wait_until_past(realtime_ns: i64, timeout_ns: i64) -> bool;
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "attach")]
    fn fastclock_rust_attach(flags: c_uint) -> c_int;
    #[cfg(feature = "embedded")]
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "embed")]
    fn fastclock_rust_embed() -> c_int;
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "is_fast")]
    fn fastclock_rust_is_fast() -> bool;
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "local_offset_minutes")]
    fn fastclock_rust_local_offset_minutes(second: i64) -> i32;
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "status")]
    fn fastclock_rust_status(status: *mut StatusInfo) -> c_int;
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "reason_name")]
    fn fastclock_rust_reason_name(reason: c_int) -> *const c_char;
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "reason_text")]
    fn fastclock_rust_reason_text(reason: c_int) -> *const c_char;
    #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "close_fast_path")]
    fn fastclock_rust_close_fast_path(is_closed: bool);
}

#[inline(always)]
fn window() -> &'static Window {
    // SAFETY: it is mapped for the life of the process, and all its fields are atomics.
    unsafe { &fastclock_rust_process_window }
}

/// The counter, and its low half, which on x86-64 is ready sooner.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn counter(window: &Window, ordered: bool) -> (u64, u32) {
    let (low, high): (u64, u64);
    // SAFETY: these read no memory; a prefetch cannot fault.
    unsafe {
        asm!("prefetcht0 [{0} + 128]", "prefetcht0 [{0} + 192]", in(reg) window,
             options(nostack, preserves_flags));
        if ordered {
            asm!("lfence", options(nostack, preserves_flags));
        }
        asm!("rdtsc", out("rax") low, out("rdx") high, options(nostack, preserves_flags));
    }
    (high << 32 | low, low as u32)
}

/// The ordered form has the barriers of `<fastclock/arch/aarch64.h>`.
#[cfg(target_arch = "aarch64")]
#[inline(always)]
fn counter(_: &Window, ordered: bool) -> (u64, u32) {
    let counter: u64;
    // SAFETY: the one load is from the top of the stack, and its value is dropped.
    unsafe {
        if ordered {
            asm!("dmb ishld", "isb", "mrs {0}, cntvct_el0", "eor {1}, {0}, {0}", "add {1}, sp, {1}",
                 "ldr xzr, [{1}]", "dmb ishld", out(reg) counter, out(reg) _, options(preserves_flags));
        } else {
            asm!("mrs {0}, cntvct_el0", out(reg) counter, options(nostack, preserves_flags));
        }
    }
    (counter, counter as u32)
}

/// The time of each clock in `clocks`, from one read of the counter.
#[inline(always)]
fn hit<const N: usize>(clocks: [Clock; N], ordered: bool) -> Option<[i64; N]> {
    let window = window();
    let gate = window.gate.get();
    if gate as u32 == 0 {
        return None;
    }
    let (counter, low) = counter(window, ordered);
    let mut slot = &window.ring[0];
    if low & gate as u32 != 0 {
        slot = &window.ring[1];
        // SAFETY: it is empty. It keeps the branch a branch, so the slot loads before the counter comes.
        unsafe { asm!("", options(nomem, nostack, preserves_flags)) };
    }

    let end = slot.end.get();
    if counter >= end {
        return None;
    }
    let begin = slot.begin.get();
    let mut cycles = counter.checked_sub(begin)?;
    if ordered {
        // The next ordered read waits for this one's result, and the low half is ready sooner.
        cycles = low.wrapping_sub(begin as u32).into();
    }
    let elapsed_ns = cycles.wrapping_mul(slot.mult.get()) >> 32;
    let times =
        clocks.map(|clock| slot.base_ns[clock as usize].get().wrapping_add(elapsed_ns) as i64);
    (slot.end.get() == end
        && window.lease_covers(&slot.base_ns[REALTIME])
        && window.gate.get() == gate)
        .then_some(times)
}

#[inline(always)]
fn missed(clock: Clock) -> i64 {
    if let Some(test) = testing::shown() {
        return test.ns(clock);
    }
    // SAFETY: it may be called at any time, from any thread, as may the other calls below.
    unsafe { fastclock_rust_missed_ns(clock) }
}

#[inline(always)]
pub(crate) fn read(clock: Clock, ordered: bool) -> i64 {
    hit([clock], ordered).map_or_else(|| missed(clock), |[ns]| ns)
}

/// Realtime and monotonic.
#[inline(always)]
pub(crate) fn read_both() -> (i64, i64) {
    let clocks = [Clock::Realtime, Clock::Monotonic];
    let [realtime_ns, monotonic_ns] = hit(clocks, true).unwrap_or_else(|| clocks.map(missed));
    (realtime_ns, monotonic_ns)
}

#[inline(always)]
pub(crate) fn read_coarse(clock: Clock) -> i64 {
    let window = window();
    let gate = window.gate.get();
    if gate & GATE_TICK != 0 && window.tick_owner.get() & OWNER_ALIVE != 0 {
        let ns = window.tick_ns[clock as usize].get();
        if window.lease_covers(&window.tick_ns[REALTIME]) && window.gate.get() == gate {
            return ns as i64;
        }
    }
    if let Some(test) = testing::shown() {
        return test.ns(clock);
    }
    // SAFETY: as for `missed`.
    unsafe {
        match clock {
            Clock::Realtime => fastclock_rust_missed_realtime_coarse_ns(),
            _ => fastclock_rust_missed_monotonic_coarse_ns(),
        }
    }
}

#[inline(always)]
pub(crate) fn true_time() -> Interval {
    let window = window();
    let gate = window.gate.get();
    if gate as u32 != 0 {
        let (counter, _) = counter(window, true);
        let sequence = window.bound_sequence.get();
        let bound = &window.bounds[(sequence % 2) as usize];
        let cycles = counter.wrapping_sub(bound.begin.get());
        let end_ns = |end: usize| {
            bound.ends_ns[end]
                .get()
                .wrapping_add(cycles.wrapping_mul(bound.mults[end].get()) >> 32) as i64
        };
        let interval = Interval::new(
            end_ns(0),
            end_ns(1),
            bound.state_and_doubt.get() & 0xffff_ffff,
        );
        if cycles < bound.cycles.get()
            && window.bound_sequence.get() == sequence
            && window.lease_covers(&window.ring[0].base_ns[REALTIME])
            && window.gate.get() == gate
        {
            return interval;
        }
    }
    if let Some(test) = testing::shown() {
        return test.interval();
    }
    let mut ends_ns = [0; 2];
    // SAFETY: as for `missed`; the array has the layout of struct fastclock_interval.
    let state = unsafe { fastclock_rust_missed_true_time(&mut ends_ns) };
    Interval::new(ends_ns[0], ends_ns[1], state as u64)
}

pub(crate) fn wait_until_past(realtime_ns: i64, timeout_ns: i64) -> bool {
    // SAFETY: as for `missed`.
    unsafe { fastclock_rust_wait_until_past(realtime_ns, timeout_ns) }
}

/// The clock behind `std`'s `Instant`, whatever a test has done to ours.
pub(crate) fn standard_ns() -> i64 {
    const CLOCK_MONOTONIC: c_int = 1;
    extern "C" {
        fn clock_gettime(clock: c_int, time: &mut [i64; 2]) -> c_int;
    }
    let mut time = [0; 2];
    // SAFETY: the array has the layout of struct timespec on 64-bit Linux.
    unsafe { clock_gettime(CLOCK_MONOTONIC, &mut time) };
    time[0] * 1_000_000_000 + time[1]
}

/// The C core's, which never leaves libc's lock on the zone held in a forked child.
pub(crate) fn local_offset_minutes(second: i64) -> i32 {
    // SAFETY: as for `missed`.
    unsafe { fastclock_rust_local_offset_minutes(second) }
}

pub(crate) fn attach(is_last: bool) {
    // SAFETY: as for `missed`. FASTCLOCK_ATTACH_NO_RETRY is 1.
    unsafe { fastclock_rust_attach(is_last.into()) };
}

#[cfg(feature = "embedded")]
pub(crate) fn embed() -> &'static str {
    // SAFETY: as for `missed`, and a reason's name is a static C string.
    let name = unsafe { CStr::from_ptr(fastclock_rust_reason_name(fastclock_rust_embed())) };
    name.to_str().unwrap_or_default()
}

pub(crate) fn is_fast() -> bool {
    // SAFETY: as for `missed`.
    unsafe { fastclock_rust_is_fast() }
}

pub(crate) fn status() -> Status {
    // SAFETY: zeros are a valid StatusInfo, and the two texts are static C strings.
    let (info, reason, explanation) = unsafe {
        let mut info: StatusInfo = std::mem::zeroed();
        fastclock_rust_status(&mut info);
        let name = CStr::from_ptr(fastclock_rust_reason_name(info.reason));
        let text = CStr::from_ptr(fastclock_rust_reason_text(info.reason));
        (info, name, text)
    };
    let detail = info
        .detail
        .split(|&byte| byte == 0)
        .next()
        .unwrap_or_default();
    Status {
        fast: info.source != 0,
        reason: reason.to_str().unwrap_or_default(),
        explanation: explanation.to_str().unwrap_or_default(),
        detail: String::from_utf8_lossy(detail).into_owned(),
        distance_ns: info.distance_ns,
        error_bound: Duration::from_nanos(info.error_bound_ns.unsigned_abs()),
        counter_hz: info.counter_hz,
    }
}

pub(crate) fn close_fast_path(is_closed: bool) {
    // SAFETY: as for `missed`.
    unsafe { fastclock_rust_close_fast_path(is_closed) }
}

#[test]
fn the_layout_is_that_of_the_c_headers() {
    extern "C" {
        #[link_name = concat!(env!("FASTCLOCK_PREFIX"), "layout")]
        static fastclock_rust_layout: [u64; 24];
    }
    fn offset<Whole, Part>(whole: &Whole, part: &Part) -> u64 {
        (part as *const Part as usize - whole as *const Whole as usize) as u64
    }
    let (window, slot, bound) = (window(), &window().ring[1], &window().bounds[1]);
    // SAFETY: zeros are a valid StatusInfo, and the array is a constant.
    let (status, in_c): (StatusInfo, _) = unsafe { (std::mem::zeroed(), fastclock_rust_layout) };
    let in_rust = [
        offset(window, &slot.end),
        offset(window, &slot.begin),
        offset(window, &slot.mult),
        offset(window, &slot.base_ns),
        offset(window, &window.tick_owner),
        offset(window, &window.tick_ns),
        offset(window, &window.bound_sequence),
        offset(window, &bound.begin),
        offset(window, &bound.cycles),
        offset(window, &bound.ends_ns[1]),
        offset(window, &bound.mults[1]),
        offset(window, &bound.state_and_doubt),
        offset(window, &window.gate),
        offset(window, &window.lease_ns),
        offset(&status, &status.reason),
        offset(&status, &status.distance_ns),
        offset(&status, &status.error_bound_ns),
        offset(&status, &status.counter_hz),
        offset(&status, &status.detail),
        std::mem::size_of::<StatusInfo>() as u64,
        GATE_TICK,
        OWNER_ALIVE,
        LEASE_NS,
        Clock::Realtime as u64,
    ];
    assert_eq!(in_rust, in_c);
}

#[test]
fn no_inline_read_outlasts_the_lease() {
    if !(0..1000).any(|_| is_fast()) {
        return; // there is no daemon
    }
    let reads: [fn(); 3] = [
        || _ = read(Clock::Monotonic, false),
        || _ = read_coarse(Clock::Monotonic),
        || _ = true_time(),
    ];
    for read in reads {
        read();
        window().lease_ns.0.store(0, Ordering::Relaxed);
        // Without a tick, the coarse read takes the slow path only once a jiffy.
        std::thread::sleep(Duration::from_millis(20));
        read();
        assert_ne!(window().lease_ns.get(), 0);
    }
}
