//go:build linux && (amd64 || arm64)

package fastclock

import "sync/atomic"

// A machine is all that the reader needs of the host. The conformance test supplies its own.
type machine interface {
	counter() uint64 // ordered
	now(clock) int64
	// coarseNow is what the coarse clocks tell with no tick: never later than now.
	coarseNow(clock) int64
	// realtimeOffset is realtime minus monotonic, to the nanosecond.
	realtimeOffset() (int64, bool)
	// open gives the file at the segment's path, or the reason why there is no good one.
	open() (file, string)
}

type file interface {
	identity() [2]uint64
	// show maps the first page, over that of any earlier file. It gives nil on failure.
	show() *segment
	close()
}

type standing uint8

const (
	detached  standing = iota // no segment is mapped; the time is the kernel's
	watching                  // one is, but it is not trusted yet
	joining                   // the floors are being raised to the kernel's time
	following                 // the time is the segment's
	leaving                   // the floors are being raised to the segment's time
)

// The fine clocks and the coarse ones are each in order among themselves.
type grain uint8

const (
	fine grain = iota
	coarseGrain
)

// Room for the error in an offset that is sampled, not exact.
const offsetSlack = 2000

// A gate is where the process stands with the segment. It is never changed, only replaced.
//
// A read counts only if the gate had the same serial at its end as at its start. So a goroutine
// that changes the standing, and then works out the latest time that can have been told under the
// old one, has covered every read. Any goroutine that meets a join or a leave finishes it itself.
type gate struct {
	epochCycles uint64 // 0 while reads must take the slow path
	segment     *segment
	tickIsOpen  bool
	standing    standing
	serial      uint64
	floors      [2]int64 // by grain: no monotonic time before this is told
}

func (g *gate) slotAt(counter uint64) position {
	if counter&g.epochCycles != 0 {
		return position{&g.segment.ring[1], counter}
	}
	return position{&g.segment.ring[0], counter}
}

type reader struct {
	gate     atomic.Pointer[gate]
	cached   [2][2]atomic.Uint64 // by grain and clock; see verdictKey
	toldTime atomic.Bool
	machine  machine
	looker
}

// What a detached process shows, so that no read has to test for nil.
var noSegment segment

func newReader(m machine) *reader {
	r := &reader{machine: m}
	r.gate.Store(&gate{segment: &noSegment})
	return r
}

func (r *reader) stillStands(g *gate) bool {
	return r.gate.Load().serial == g.serial
}

// replace applies edit to the gate, unless its standing has changed since g was loaded.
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

func (r *reader) change(g *gate, to standing, s *segment, floors [2]int64) bool {
	return r.replace(g, func(gate) gate {
		return gate{segment: s, standing: to, serial: g.serial + 1, floors: floors}
	})
}

// settled returns the gate, once it is neither joining nor leaving.
func (r *reader) settled() *gate {
	for {
		g, m := r.gate.Load(), r.machine
		var told [2]int64
		var next standing
		switch g.standing {
		case joining:
			told, next = [2]int64{m.now(monotonic), m.coarseNow(monotonic)}, following
		case leaving:
			held := g.segment.hold(m, m.now(monotonic))
			told, next = [2]int64{held.monotonic, g.segment.lastTick(m)}, watching
		default:
			return g
		}
		if !r.toldTime.Load() {
			told = [2]int64{} // so a new process is fast from its first read
		}
		r.change(g, next, g.segment, [2]int64{later(g.floors[0], told[0]), later(g.floors[1], told[1])})
	}
}

func (r *reader) tryToJoin() {
	if g := r.settled(); g.standing == watching && r.timeAgrees(g.segment) && r.offsetsAgree(g.segment) {
		r.change(g, joining, g.segment, g.floors)
	}
}

// timeAgrees reports whether the daemon tells, by slot or by tick, about the kernel's time.
func (r *reader) timeAgrees(s *segment) bool {
	before := r.machine.now(monotonic)
	var published, tolerance int64
	if h := s.hold(r.machine, before); h.state == live {
		published, tolerance = h.monotonic, h.slot.length()/2
	} else if s.isTicking() {
		published, tolerance = s.tick.times[monotonic].Load(), s.tick.interval.Load()
	} else {
		return false
	}
	return before-published <= tolerance && published-r.machine.now(monotonic) <= tolerance
}

// The clocks' distances from each other differ under another boot, and in a time namespace.
func (r *reader) offsetsAgree(s *segment) bool {
	if offset, ok := r.machine.realtimeOffset(); !ok || offset != s.offsets[realtime].Load() {
		return false
	}
	for c := realtime; c < clocks; c++ {
		before := r.machine.now(monotonic)
		implied := r.machine.now(c) - s.offsets[c].Load()
		if before-implied > offsetSlack || implied-r.machine.now(monotonic) > offsetSlack {
			return false
		}
	}
	return true
}
