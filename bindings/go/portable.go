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

// MonotonicCoarseNanos returns a time that never goes back.
func MonotonicCoarseNanos() int64 { return MonotonicNanos() }

// IsFast reports whether a read now would come from the counter, which on this system it never does.
func IsFast() bool { return false }

// ReadStatus says which source this process reads, and why.
func ReadStatus() Status { return Status{Reason: "unsupported"} }

func startSpan() Span { return Span{RealtimeNanos(), MonotonicNanos()} }

func trueTime() Interval {
	if test := testClock.Load(); test != nil {
		return test.interval()
	}
	return unbounded
}

func closeFastPath() {}
