package fastclock

import (
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// A TestClock is a clock that a test drives. While it is on, every read of this package in the process
// gives its time, with a daemon or without. Its time stands still between calls.
//
// There is one in a process, so do not use it in a test that calls t.Parallel.
type TestClock struct {
	lock                sync.Mutex
	realtime, monotonic int64
	state               SyncState
	error               int64
}

var testClock atomic.Pointer[TestClock]

// StartTestClock turns the clock on at that wall-clock time, with monotonic at 0. True time is
// [Synchronized], with no error. Call Stop when the test ends.
func StartTestClock(wall time.Time) *TestClock {
	c := &TestClock{realtime: wall.UnixNano(), state: Synchronized}
	testClock.Store(c)
	closeFastPath()
	return c
}

// Stop returns to the real time.
func (c *TestClock) Stop() {
	testClock.CompareAndSwap(c, nil)
}

// Advance lets time pass, on every clock. A negative duration is ignored.
func (c *TestClock) Advance(by time.Duration) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if by > 0 {
		c.realtime, c.monotonic = saturatingSum(c.realtime, int64(by)), saturatingSum(c.monotonic, int64(by))
	}
}

// Step sets the wall clock forward or back. Monotonic times and spans do not move.
func (c *TestClock) Step(by time.Duration) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.realtime = saturatingSum(c.realtime, int64(by))
}

// SetSync makes [TrueTime] give that state, and the wall clock give or take maxError. While the state is
// known, [WaitUntilPast] advances this clock instead of sleeping.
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

func (c *TestClock) interval() Interval {
	c.lock.Lock()
	defer c.lock.Unlock()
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
