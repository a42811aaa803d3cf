//go:build linux && (amd64 || arm64)

package fastclock

// A bound is two lines between which UTC lies: along the counter, and along CLOCK_MONOTONIC_RAW.
type bound struct {
	alongCounter   lines
	state          sharedUint32
	_              [12]byte
	alongRaw       lines
	realtimeOffset sharedInt64
	_              [8]byte
}

type lines struct {
	begin, length            sharedUint64
	earliest, latest         sharedInt64
	earliestRate, latestRate sharedUint64
}

func (b *bound) at(l *lines, now uint64) Interval {
	elapsed, state := now-l.begin.Load(), SyncState(b.state.Load())
	if elapsed >= l.length.Load() || state != Synchronized && state != FreeRunning {
		return unbounded
	}
	return Interval{
		l.earliest.Load() + int64(elapsed*l.earliestRate.Load()>>32),
		l.latest.Load() + int64(elapsed*l.latestRate.Load()>>32),
		state,
	}
}

func trueTime() Interval {
	if g := process.gate.Load(); g.epochCycles != 0 {
		now, truth := orderedCounter(), &g.segment.truth
		sequence := truth.sequence.Load()
		b := &truth.bounds[sequence%2]
		interval := b.at(&b.alongCounter, now)
		if interval.State != SyncUnknown && truth.sequence.Load() == sequence &&
			process.lease.covers(g.segment.ring[0].bases[realtime].Load()) && process.gate.Load() == g {
			return interval
		}
	}
	return missedTrueTime()
}

// Raw stops in a suspend and is moved by a time namespace, but either moves realtime's offset too.
func missedTrueTime() Interval {
	if test := testClock.Load(); test != nil {
		return test.TrueTime()
	}
	missed(monotonic) // finds the segment, renews the lease, and opens or closes the gate
	// A try fails only if the daemon publishes during it, which it does once an epoch.
	for tries := 0; tries < 3; tries++ {
		g := process.gate.Load()
		truth := &g.segment.truth
		sequence := truth.sequence.Load()
		b := &truth.bounds[sequence%2]
		if b.state.Load() == uint32(SyncUnknown) {
			break
		}
		interval := b.at(&b.alongRaw, uint64(rawNanos()))
		if offset, ok := realtimeOffset(); !ok || offset != b.realtimeOffset.Load() {
			interval = unbounded
		}
		if truth.sequence.Load() == sequence && process.stateIsUnchanged(g) {
			return interval
		}
	}
	return unbounded
}
