// Package fastclock tells the kernel's time at the cost of one read of the CPU's counter, the same
// in every process on the host.
//
// It needs no set-up and no cgo. On Linux, on amd64 and arm64, it reads the segment that fastclockd
// publishes. With no daemon, and everywhere else, it answers from the standard clock; [ReadStatus]
// says which, and why.
//
// An ordered read waits for the instructions before it, as the standard clock does. A plain read does
// not, and costs half as much; compare plain times only within one goroutine, and time no work by them.
// The wall clocks are plain unless the name says Ordered. The monotonic clocks and spans are ordered
// unless the name says Plain.
package fastclock

import "time"

// Now returns the wall-clock time, from a plain read. Unlike that of [time.Now], it can be a little
// earlier than a time that another goroutine has just handed over; [NowOrdered]'s cannot.
//
// The result has no monotonic reading. So Sub, Before and [time.Since]
// work on wall-clock times, and a step of the system's clock shows in them. For a duration, use a
// [Span] or [MonotonicNanos]. Nor does it follow the fake clock of package testing/synctest.
func Now() time.Time {
	return timeAt(RealtimeNanos())
}

// NowOrdered is [Now] from an ordered read, to compare across goroutines and processes.
func NowOrdered() time.Time {
	return timeAt(RealtimeOrderedNanos())
}

func timeAt(ns int64) time.Time {
	if ns < 0 {
		return time.Unix(0, ns)
	}
	// An unsigned division is shorter.
	return time.Unix(int64(uint64(ns)/1e9), int64(uint64(ns)%1e9))
}

// A Span is a wall-clock start, and a duration that steps of the clock do not touch.
type Span struct {
	realtime, monotonic int64
}

// StartSpan starts a span now, with one ordered read of the counter.
func StartSpan() Span {
	return startSpan()
}

// Start returns the wall-clock time at which the span began.
func (s Span) Start() time.Time {
	return time.Unix(0, s.realtime)
}

// Elapsed returns how long ago the span began. It is never negative, even in another goroutine.
func (s Span) Elapsed() time.Duration {
	if elapsed := MonotonicNanos() - s.monotonic; elapsed > 0 {
		return time.Duration(elapsed)
	}
	return 0
}

// Lap returns how long ago the span began, and starts it again at that same instant. Stages that follow
// each other then cost one read each, and add up to the whole exactly.
func (s *Span) Lap() time.Duration {
	return s.lap()
}

// restart takes that start in place of the span's own, and returns the time between the two.
func (s *Span) restart(next Span) time.Duration {
	elapsed := next.monotonic - s.monotonic
	*s = next
	if elapsed < 0 {
		return 0
	}
	return time.Duration(elapsed)
}

// An AttachOption changes what [Attach] does.
type AttachOption uint8

// NoRetry makes a call of [Attach] the last to open or map a file, for a program that is about to forbid
// system calls.
const NoRetry AttachOption = 1

// Attach looks for the daemon's segment now, even where a read would not, and says what came of that.
func Attach(options ...AttachOption) Status {
	isLast := false
	for _, option := range options {
		isLast = isLast || option == NoRetry
	}
	attach(isLast)
	return ReadStatus()
}

// A Status says which source this process reads, and why.
type Status struct {
	// Fast is whether reads come from the counter.
	Fast bool
	// Reason is a stable word, such as "fast" or "segment_missing", as fastclockctl gives them.
	Reason string
	// Detail is the daemon's verdict on the counter, in words; empty with no segment.
	Detail string
	// Distance is our monotonic time minus the kernel's, measured during the call.
	Distance time.Duration
	// ErrorBound is the most that the two are apart, for as long as the kernel keeps its rate.
	ErrorBound time.Duration
	// CounterHz is the counter's rate; 0 on the kernel's clock.
	CounterHz uint64
}
