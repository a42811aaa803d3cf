//go:build linux && (amd64 || arm64)

package fastclock

import "sync/atomic"

// A process's clocks can change with nothing to tell it so: it is restored from a checkpoint, or
// enters a time namespace. So it trusts its last proof that they are the segment's only for a lease.
// That is a stretch of realtime, because the counter and monotonic can come round to the same values
// on another boot.
type lease struct {
	begin atomic.Int64 // realtime
	end   atomic.Int64 // monotonic: no read under a lease has returned a later time

	joinedBoot atomic.Uint64
	// The segment's, when realtime's offset was first seen to differ from ours.
	verifyingHeartbeat, verifyingOffset atomic.Int64
}

// In nanoseconds.
const (
	leaseLength = 1 << 29
	// A fast read checks the time at which its slot began, or that of the last tick. Either can be
	// 100 ms old, so a lease begins this long before its proof.
	backdating = 200e6
	// A slot that begins within the lease can give a time this much later.
	longestSlot = 150e6
	// A younger lease is left as it is, since every goroutine reads its cache line.
	leastLeaseAge = 100e6
	// A running daemon wakes four times a second at the least.
	longestSilence = 300e6
)

func (l *lease) covers(realtime int64) bool {
	return uint64(realtime-l.begin.Load()) < leaseLength
}

// After a restore from a checkpoint, the mapping can show another boot's file.
func (l *lease) isOfJoinedBoot(s *segment) bool {
	return s.boot.Load() == l.joinedBoot.Load()
}

func (l *lease) raiseEnd(end int64) {
	for old := l.end.Load(); old < end && !l.end.CompareAndSwap(old, end); {
		old = l.end.Load()
	}
}

func (l *lease) grant(monotonic, realtime int64) {
	begin := realtime - backdating
	if uint64(begin-l.begin.Load()) < leastLeaseAge {
		return
	}
	// The end first: a goroutine that leaves must find one that covers every time returned.
	l.raiseEnd(monotonic + leaseLength - backdating + longestSlot)
	l.begin.Store(begin)
}

// renewLease compares the clocks, and renews the lease or changes the state. Call it after taking a
// monotonic time by the rules of g. If it returns false the state has changed, and that time must be
// thrown away.
func (r *reader) renewLease(g *gate, taken int64) bool {
	if g.followsSegment() {
		// Before the proof, so that a restore in the middle of it leaves a lease that has run out.
		provedMonotonic, provedRealtime := coarseNanos(monotonic), coarseNanos(realtime)
		switch next := r.lease.stateAfterProof(g); {
		case next != g.state:
			r.change(g, next, g.segment, g.floors)
		case next == following:
			r.lease.grant(provedMonotonic, provedRealtime)
		default:
			r.lease.raiseEnd(taken) // with no proof, only this one read is covered
		}
	}
	return r.stateIsUnchanged(g)
}

func (l *lease) stateAfterProof(g *gate) state {
	heartbeat, c := g.segment.report.heartbeat.Load(), disagreeingClock(g.segment)
	if c == boottime {
		// Only a time namespace moves boottime alone, but a resume in the middle would look the same.
		c = disagreeingClock(g.segment)
	}
	switch {
	case !l.isOfJoinedBoot(g.segment):
		return leaving
	case c == clocks || c == tai: // no namespace moves TAI, so the daemon is about to publish that
		return following
	case c == realtime && l.mayBeUnpublishedStep(g, heartbeat):
		return verifying
	}
	return leaving
}

// Realtime's offset differs from the segment's. Either the clock has been stepped and the daemon has
// yet to publish that, or this process's monotonic is no longer the host's.
func (l *lease) mayBeUnpublishedStep(g *gate, heartbeat int64) bool {
	offset, now := g.segment.offsets[realtime].Load(), kernelNanos(monotonic)
	// Our monotonic has moved if it is before the heartbeat, or if by it alone the daemon is silent.
	if now < heartbeat || now-heartbeat > longestSilence && uint64(kernelNanos(realtime)-offset-heartbeat) <= longestSilence {
		return false
	}
	if g.state == following || l.verifyingOffset.Load() != offset {
		l.verifyingHeartbeat.Store(heartbeat)
		l.verifyingOffset.Store(offset)
	}
	// A daemon that has woken since then would have published a step before its heartbeat.
	return heartbeat == l.verifyingHeartbeat.Load()
}
