//go:build linux && (amd64 || arm64)

package fastclock

import "sync/atomic"

type state uint8

const (
	detached  state = iota // no segment is mapped; the time is the kernel's
	watching               // one is, but it is not trusted yet
	joining                // the floors are being raised to the kernel's time
	following              // the time is the segment's
	verifying              // likewise, but the clocks differ, perhaps only by a step not yet published
	leaving                // the floors are being raised to the segment's time
)

// The fine clocks and the coarse ones are each in order among themselves.
type resolution uint8

const (
	fine resolution = iota
	coarse
)

// A gate holds the process's state, and whether reads may take the fast path. It is never changed, only replaced.
//
// A read counts only if the gate had the same serial at its end as at its start. So a goroutine
// that changes the state, and then works out the latest time that can have been returned under the
// old one, has covered every read. Any goroutine that meets a join or a leave finishes it itself.
type gate struct {
	epochCycles uint64 // 0 while reads must take the slow path
	segment     *segment
	tickIsOpen  bool
	state       state
	serial      uint64
	floors      [2]int64 // by resolution: no monotonic time before this is returned
}

func (g *gate) followsSegment() bool { return g.state == following || g.state == verifying }

func (g *gate) mayOpen() bool { return g.state == following && testClock.Load() == nil }

func (g *gate) slotAt(counter uint64) *sharedSlot {
	if counter&g.epochCycles != 0 {
		return &g.segment.ring[1]
	}
	return &g.segment.ring[0]
}

type reader struct {
	gate            atomic.Pointer[gate]
	lease           lease
	cached          [2][clocks]atomic.Uint64 // by resolution and clock; see fallbackKey
	hasReturnedTime atomic.Bool
	attacher
}

// What a detached process shows, so that no read has to test for nil.
var noSegment segment

func newReader() *reader {
	r := &reader{}
	r.gate.Store(&gate{segment: &noSegment})
	return r
}

func (r *reader) stateIsUnchanged(g *gate) bool {
	return r.gate.Load().serial == g.serial
}

// replace applies edit to the gate, unless its state has changed since g was loaded.
func (r *reader) replace(g *gate, edit func(gate) gate) bool {
	for {
		old := r.gate.Load()
		if old.serial != g.serial {
			return false
		}
		edited := edit(*old)
		if edited == *old {
			return true
		}
		fresh := edited // only now does it go on the heap
		if r.gate.CompareAndSwap(old, &fresh) {
			return true
		}
	}
}

func (r *reader) change(g *gate, to state, s *segment, floors [2]int64) bool {
	return r.replace(g, func(gate) gate {
		return gate{segment: s, state: to, serial: g.serial + 1, floors: floors}
	})
}

// floor drops one that is over a second ahead of the kernel. The process has then been given another
// clock, and to stand still for that long would be worse than to follow it.
func (r *reader) floor(g *gate, resolution resolution, kernel int64) int64 {
	if !isTooFarAhead(g.floors[resolution], kernel) {
		return g.floors[resolution]
	}
	r.replace(g, func(old gate) gate { old.floors[resolution] = 0; return old })
	return 0
}

// latestFromSegment gives, by resolution, a time that no read from s can have passed.
func (r *reader) latestFromSegment(s *segment) [2]int64 {
	clamped, end := s.clamp(kernelNanos(monotonic)), r.lease.end.Load()
	if !r.lease.isOfJoinedBoot(s) {
		// An overwritten segment no longer says what it gave. But our clocks have not changed, and that
		// was close to the kernel's time, whereas the lease's end can be half a second ahead of it.
		if s.magic.Load() != segmentMagic || s.boot.Load() == 0 {
			return [2]int64{earlier(end, clamped.monotonic+offsetSlack), earlier(end, clamped.monotonic+tickLead)}
		}
		return [2]int64{end, end}
	}
	if disagreeingClock(s) == clocks {
		return [2]int64{clamped.monotonic, s.lastTick()}
	}
	// Our clocks have parted from the segment's, whose time may be far beyond any that we read.
	if clamped.state == damaged {
		clamped.monotonic = end
	}
	return [2]int64{earlier(clamped.monotonic, end), earlier(s.tick.times[monotonic].Load(), end)}
}

// settled returns the gate, once it is neither joining nor leaving.
func (r *reader) settled() *gate {
	for {
		g := r.gate.Load()
		var returned [2]int64
		var next state
		switch g.state {
		case joining:
			returned, next = [2]int64{kernelNanos(monotonic), coarseNanos(monotonic)}, following
		case leaving:
			returned, next = r.latestFromSegment(g.segment), watching
		default:
			return g
		}
		if !r.hasReturnedTime.Load() {
			returned = [2]int64{} // so a new process is fast from its first read
		}
		r.change(g, next, g.segment, [2]int64{later(g.floors[0], returned[0]), later(g.floors[1], returned[1])})
	}
}
