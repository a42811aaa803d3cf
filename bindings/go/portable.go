//go:build !linux || !(amd64 || arm64)

package fastclock

import "time"

// The standard clock, for systems with no counter that we know. Monotonic counts from here.
var started = time.Now()

// RealtimeNanos returns nanoseconds since 1970.
func RealtimeNanos() int64 {
	if test := testClock.Load(); test != nil {
		return test.nanos(true)
	}
	return time.Now().UnixNano()
}

// RealtimeOrderedNanos returns nanoseconds since 1970.
func RealtimeOrderedNanos() int64 { return RealtimeNanos() }

// RealtimeCoarseNanos returns nanoseconds since 1970.
func RealtimeCoarseNanos() int64 { return RealtimeNanos() }

// MonotonicNanos returns a time that never goes back.
func MonotonicNanos() int64 {
	if test := testClock.Load(); test != nil {
		return test.nanos(false)
	}
	return int64(time.Since(started))
}

// MonotonicOrderedNanos returns a time that never goes back.
func MonotonicOrderedNanos() int64 { return MonotonicNanos() }

// MonotonicPlainNanos returns a time that never goes back.
func MonotonicPlainNanos() int64 { return MonotonicNanos() }

// MonotonicCoarseNanos returns a time that never goes back.
func MonotonicCoarseNanos() int64 { return MonotonicNanos() }

// TAINanos panics, since this system has no such clock; unless a [TestClock] is started.
func TAINanos() int64 { return onlyInTests(true) }

// TAIOrderedNanos is [TAINanos].
func TAIOrderedNanos() int64 { return onlyInTests(true) }

// BoottimeNanos panics, since this system has no such clock; unless a [TestClock] is started.
func BoottimeNanos() int64 { return onlyInTests(false) }

// BoottimeOrderedNanos is [BoottimeNanos].
func BoottimeOrderedNanos() int64 { return onlyInTests(false) }

// BoottimePlainNanos is [BoottimeNanos].
func BoottimePlainNanos() int64 { return onlyInTests(false) }

// Another clock in its place would be wrong by 37 s, or by every suspend.
func onlyInTests(isWall bool) int64 {
	if test := testClock.Load(); test != nil {
		return test.nanos(isWall)
	}
	panic("fastclock: TAI and boottime need Linux, on amd64 or arm64")
}

// IsFast reports whether a read now would come from the counter, which on this system it never does.
func IsFast() bool { return false }

// ReadStatus says which source this process reads, and why.
func ReadStatus() Status { return Status{Reason: "unsupported"} }

func startSpan() Span { return Span{RealtimeNanos(), MonotonicNanos()} }

func (s *Span) lap() time.Duration { return s.restart(startSpan()) }

func attach(bool) {}

func trueTime() Interval {
	if test := testClock.Load(); test != nil {
		return test.TrueTime()
	}
	return unbounded
}

func closeFastPath() {}
