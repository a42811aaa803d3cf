package fastclock

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// A Clock is what code takes so that its tests can give it a mock. Pass it [RealClock] or a [TestClock].
type Clock interface {
	Now() time.Time
	MonotonicNanos() int64
	TrueTime() Interval
	WaitUntilPast(ctx context.Context, realtimeNanos int64) error
}

// RealClock is the [Clock] of this package's own functions.
var RealClock Clock = realClock{}

type realClock struct{}

func (realClock) Now() time.Time        { return Now() }
func (realClock) MonotonicNanos() int64 { return MonotonicNanos() }
func (realClock) TrueTime() Interval    { return TrueTime() }
func (realClock) WaitUntilPast(ctx context.Context, realtimeNanos int64) error {
	return WaitUntilPast(ctx, realtimeNanos)
}

// A TestClock is a mock clock, which a test drives. Its time stands still between calls.
//
// One from [NewTestClock] is only a value. Pass it as a [Clock] to the code under test;
// such tests can call t.Parallel. One from [StartTestClock] or [StartTestClockNow] also gives its time to
// every read of this package in the process, so its test must not call t.Parallel.
type TestClock struct {
	lock                sync.Mutex
	realtime, monotonic int64
	state               SyncState
	error               int64
	// For each deadline in real time, when it falls by this clock's monotonic time.
	deadlines map[time.Time]int64
}

// The clocks that have been started and not stopped. The last of them is testClock.
var startedClocks struct {
	sync.Mutex
	all []*TestClock
}

var testClock atomic.Pointer[TestClock]

// NewTestClock returns a clock that stands at the present, and affects no other read. True time is
// [Synchronized], with no error.
func NewTestClock() *TestClock {
	return &TestClock{realtime: RealtimeOrderedNanos(), monotonic: MonotonicOrderedNanos(), state: Synchronized}
}

// StartTestClock turns a clock on at that wall-clock time, with monotonic at 0. True time is
// [Synchronized], with no error. It hides any other until you call Stop.
func StartTestClock(wall time.Time) *TestClock {
	return (&TestClock{realtime: wall.UnixNano(), state: Synchronized}).start()
}

// StartTestClockNow is [StartTestClock] at the present, so that an earlier time or span keeps its meaning.
func StartTestClockNow() *TestClock {
	return NewTestClock().start()
}

func (c *TestClock) start() *TestClock {
	startedClocks.Lock()
	defer startedClocks.Unlock()
	startedClocks.all = append(startedClocks.all, c)
	testClock.Store(c)
	closeFastPath()
	return c
}

// Stop returns to the clock that this one hid, or to the real time.
func (c *TestClock) Stop() {
	startedClocks.Lock()
	defer startedClocks.Unlock()
	var others []*TestClock
	var last *TestClock
	for _, other := range startedClocks.all {
		if other != c {
			others, last = append(others, other), other
		}
	}
	startedClocks.all = others
	testClock.Store(last)
}

// Now returns its wall-clock time, and so can stand in for [time.Now].
func (c *TestClock) Now() time.Time { return timeAt(c.nanos(true)) }

// MonotonicNanos returns its monotonic time.
func (c *TestClock) MonotonicNanos() int64 { return c.nanos(false) }

// Advance lets time pass, on every clock. A negative duration is ignored.
func (c *TestClock) Advance(by time.Duration) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.advance(int64(by))
}

func (c *TestClock) advance(by int64) {
	if by > 0 {
		c.realtime, c.monotonic = saturatingSum(c.realtime, by), saturatingSum(c.monotonic, by)
	}
}

// Step sets the wall clock forward or back. Monotonic times and spans do not move.
func (c *TestClock) Step(by time.Duration) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.realtime = saturatingSum(c.realtime, int64(by))
}

// SetSync makes [TrueTime] give that state, and the wall clock give or take maxError.
func (c *TestClock) SetSync(state SyncState, maxError time.Duration) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.state, c.error = state, 0
	if maxError > 0 {
		c.error = int64(maxError)
	}
}

func (c *TestClock) nanos(isWall bool) int64 {
	c.lock.Lock()
	defer c.lock.Unlock()
	if isWall {
		return c.realtime
	}
	return c.monotonic
}

// TrueTime is [TrueTime] on this clock.
func (c *TestClock) TrueTime() Interval {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.interval()
}

// WaitUntilPast is [WaitUntilPast] on this clock. It does not sleep, but moves the clock to the wait's
// end, or to the context's deadline if that comes first. With an unknown state and no deadline it has no
// end, and so waits for SetSync or for the context.
//
// A deadline that was made from this clock's Now is a time on this clock. One that was made from real
// time, as by [context.WithTimeout], gets the time that it had left when this clock first saw it.
func (c *TestClock) WaitUntilPast(ctx context.Context, realtimeNanos int64) error {
	for {
		if isOver, err := c.moveToEndOfWait(ctx, realtimeNanos); isOver {
			return err
		}
		if err := sleep(ctx, longestSleep); err != nil {
			return err
		}
	}
}

// It holds the lock throughout, so that the waits of two goroutines do not add up.
func (c *TestClock) moveToEndOfWait(ctx context.Context, realtimeNanos int64) (isOver bool, err error) {
	deadline, hasDeadline := ctx.Deadline()
	cancelled := ctx.Err()
	c.lock.Lock()
	defer c.lock.Unlock()

	var timeout int64
	if hasDeadline {
		timeout = c.timeUntil(deadline)
	}
	if hasDeadline && cancelled == context.DeadlineExceeded {
		cancelled = nil // that went by real time
	}
	earliest := c.interval().Earliest
	needed := saturatingSum(saturatingSum(realtimeNanos, ^earliest), 2)
	switch {
	case c.interval().isPast(realtimeNanos):
		return true, nil
	case cancelled != nil:
		return true, cancelled
	case hasDeadline && (c.state == SyncUnknown || needed > timeout):
		c.advance(timeout)
		return true, context.DeadlineExceeded
	case c.state != SyncUnknown:
		c.advance(needed)
	}
	return c.interval().isPast(realtimeNanos), nil
}

func (c *TestClock) timeUntil(deadline time.Time) int64 {
	// Only package time gives a time a monotonic reading, which Round takes off.
	if deadline == deadline.Round(0) {
		return int64(deadline.Sub(timeAt(c.realtime)))
	}
	if c.deadlines == nil {
		c.deadlines = map[time.Time]int64{}
	}
	if _, isKnown := c.deadlines[deadline]; !isKnown {
		c.deadlines[deadline] = saturatingSum(c.monotonic, int64(time.Until(deadline)))
	}
	return saturatingSum(c.deadlines[deadline], -c.monotonic)
}

func (c *TestClock) interval() Interval {
	if c.state == SyncUnknown {
		return unbounded
	}
	return Interval{saturatingSum(c.realtime, -c.error), saturatingSum(c.realtime, c.error), c.state}
}

func saturatingSum(a, b int64) int64 {
	switch sum := a + b; {
	case b > 0 && sum < a:
		return math.MaxInt64
	case b < 0 && sum > a:
		return math.MinInt64
	default:
		return sum
	}
}
