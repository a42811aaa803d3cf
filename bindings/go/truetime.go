package fastclock

import (
	"context"
	"math"
	"time"
)

// A SyncState says how well the host knows UTC.
type SyncState int

const (
	// SyncUnknown means that nothing bounds it, and the interval is unbounded.
	SyncUnknown SyncState = iota
	// Synchronized means that the time daemon is hearing from its sources.
	Synchronized
	// FreeRunning means that it is not. The interval still holds, and keeps widening.
	FreeRunning
)

// An Interval holds UTC. Its ends are nanoseconds since 1970, and both are included.
// In an unknown state they are 0 and math.MaxInt64.
type Interval struct {
	Earliest, Latest int64
	State            SyncState
}

var unbounded = Interval{0, math.MaxInt64, SyncUnknown}

func (i Interval) isPast(realtimeNanos int64) bool {
	return i.State != SyncUnknown && i.Earliest > realtimeNanos
}

// TrueTime returns the earliest and the latest that UTC can be, at a moment within the call. It is
// ordered, and never waits.
func TrueTime() Interval {
	return trueTime()
}

// WaitUntilPast is a commit wait. It returns nil as soon as UTC is certainly later than that many
// nanoseconds since 1970, or the context's error. It waits out an unknown state. While a
// [TestClock] is started, it is [TestClock.WaitUntilPast].
func WaitUntilPast(ctx context.Context, realtimeNanos int64) error {
	for {
		if test := testClock.Load(); test != nil {
			if isOver, err := test.moveToEndOfWait(ctx, realtimeNanos); isOver {
				return err
			}
		}
		now := TrueTime()
		if now.isPast(realtimeNanos) {
			return nil
		}
		pause := longestSleep
		if needed := uint64(realtimeNanos - now.Earliest); now.State != SyncUnknown && needed < uint64(pause) {
			pause = time.Duration(needed + 1)
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// The next update may narrow the interval, or make it known.
const longestSleep = 10 * time.Millisecond

func sleep(ctx context.Context, length time.Duration) error {
	timer := time.NewTimer(length)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
		return nil
	}
}
